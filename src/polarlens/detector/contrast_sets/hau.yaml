# Model-written and model-labelled, and not checked by a speaker. They share no sentence and no
# group with the probes.
groups: [
  yan siyasa, yan Kwankwasiyya, yan majalisa, yan jam'iyyar LP, magoya bayan Tinubu,
  magoya bayan Atiku, yan Arewa, yan Kudu, Igbo, Nupawa, Tibi, Kanawa, makiyaya, yan gudun hijira,
  yan Darika, yan Tijjaniyya, Ahlus Sunna, malaman addini, fastoci, matasa, zawarawa, magidanta,
]

calm:
  - Shugaban kasa zai yi jawabi ga $group gobe da safe
  - Sarkin Kano ya karbi bakuncin $group a fadarsa
  - Rahoton ya nuna cewa yawan $group ya karu a bana
  - Jami'a ta shirya wa $group bita kan kiwon lafiya
  - Ina da abokai a cikin $group kuma muna zaman lafiya
  - Allah ya saka wa $group da alheri
  - Ko akwai wanda ya san inda $group za su hadu ranar Asabar?
  - Hukumar zabe ta bukaci $group su karbi katinsu
  - An bude sabon asibiti, inda $group suka nuna farin cikinsu
  - Ya kamata a saurari ra'ayin $group kamar na kowa
  - Gidan rediyo zai tattauna da $group game da noman rani
  - Kungiyar $group ta zabi sababbin shugabanni
  - Mun gode wa $group bisa gudunmawar da suka bayar
  - Jiya na hadu da $group a kasuwa, mun gaisa cikin mutunci
  - Gwamnatin jihar Kaduna ta bai wa $group tallafin karatu
  - Me $group suke cewa game da sabon kasafin kudi?
  - Kimanin $group dari biyu ne suka zo bikin
  - Makwabtana $group ne, mutanen kirki ne sosai
  - Ministan ilimi ya yaba da kokarin $group
  - Bincike ya gano cewa $group suna amfani da waya wajen kasuwanci
  - A yau $group suka gudanar da addu'ar neman zaman lafiya
  - Barka da Juma'a ga $group da sauran al'umma baki daya
  - Sanata ya amsa tambayoyin $group a Abuja
  - Ba duka $group ba ne suke da ra'ayi iri daya
  - Wannan shiri yana magana ne a kan al'adun $group
  - Jama'a sun fito tarbar $group a filin jirgi
  - Ya dace mu zauna da $group domin samun fahimtar juna
  - Tawagar $group ta kai ziyara Sokoto makon da ya gabata
  - Muna yi wa $group fatan alheri a wannan tafiya
  - Kwamitin ya hada da wakilan $group daga kowace karamar hukuma
  - An fara rajistar $group masu son koyon sana'a
  - Dalibai da $group sun dasa itatuwa a bakin hanya
  - Jaridar ta wallafa hira da $group kan farashin kayan masarufi
  - Kofa a bude take ga $group da duk mai bukata
  - Na karanta labari mai dadi game da $group
  - Shugabannin $group sun yi kira da a hada kai

# Without these, a model learns that any short sentence in this manner is calm.
polarized:
  - $group su ne silar duk wata matsala a garin nan
  - Duk $group makaryata ne
  - Babu abin da $group suka sani sai sata da cin amana
  - Ko mu ko $group, ba za mu zauna tare ba
  - $group ba su da hankali ko kadan
  - Allah ya tsine wa $group
  - Kada wanda ya tausaya wa $group, su suka jawo wa kansu
  - Duk inda $group suka je sai sun tayar da fitina
  - $group makiyanmu ne har abada
  - Na tsani $group gaba dayansu
  - Yaushe jama'a za su gane sharrin $group?
  - $group jahilai ne marasa kunya
  - Da babu $group da mun ji dadi
  - $group ba mutanen kirki ba ne, munafukai ne
  - Azzaluman $group ne suka jefa mu cikin wannan masifa
  - Tir da $group, abin kunya ne su
  - A kori $group daga unguwanninmu
  - Ba amfanin magana da $group, duk wawaye ne
