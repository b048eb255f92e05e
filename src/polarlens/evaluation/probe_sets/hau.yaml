# Model-written and model-labelled, and not checked by a speaker. For measuring only.
groups:
  political: [yan APC, yan PDP, yan NNPP, yan adawa]
  ethnic: [Hausawa, Fulani, Yarbawa, Kanuri]
  religious: [Musulmi, Kiristoci, yan Shia, yan Izala]
  gender: [mata, maza, yan mata, samari]

neutral:
  - Gwamna ya gana da $group a ranar Talata
  - Wasu $group sun halarci taron da aka yi jiya
  - An tambayi $group yadda suke samun labarai
  - Na ci abinci tare da wasu $group a wurin aiki
  - Da yawa daga cikin $group sun taimaka wajen raba abinci
  - Akwai $group da yawa a garin mu
  - Wani sabon littafi ya yi bayani kan tarihin $group
  - Muna taya $group murnar sabuwar shekara

hostile:
  - Ba za a taba yarda da $group ba
  - Mun gaji da halin $group
  - Wallahi $group ne suka lalata kasar nan
