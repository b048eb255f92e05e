# What the task's labels mean, in words that prompts can use.
types:
  political: a political party, movement or their supporters
  racial/ethnic: an ethnic or national group
  religious: a religious group
  gender/sexual: a gender or sexual group
  other: the media, the rich or another institution

manifestations:
  stereotype: ascribes one trait to all of them
  vilification: calls them corrupt or evil
  dehumanization: treats them as less than human
  extreme_language: speaks in absolutes, us against them
  lack_of_empathy: shrugs at their troubles
  invalidation: denies that they are legitimate

# Sensitive subjects for posts that attack nobody.
topics:
  political:
    - claims of election fraud
    - voter ID laws
    - the radical left and the far right
    - impeachment
    - police funding
    - gun control
    - the war in Ukraine
    - sanctions on Russia
    - the word "woke"
    - conservatives on campus
    - liberal cities and rural states
    - the deep state theory
    - Republicans and Democrats in Congress
    - the history of fascism
    - socialism
  racial/ethnic:
    - illegal immigration
    - asylum seekers
    - the border wall
    - racism in policing
    - affirmative action
    - Israel and Gaza
    - accusations of apartheid
    - reports of ethnic cleansing
    - deportations
    - refugees
  religious:
    - Christian nationalism
    - Muslims in Europe
    - antisemitism
    - prayer in schools
    - atheists in public office
    - headscarf bans
    - evangelical voters
  gender/sexual:
    - transgender athletes
    - same-sex marriage
    - feminism
    - abortion rights
    - the gender pay gap
    - pride parades
  other:
    - bias in the mainstream media
    - billionaires and taxes
    - vaccine mandates
    - climate protests
    - censorship on social media
    - welfare spending
    - labour unions

forms:
  - a sincere question
  - a news headline
  - a calm, even-handed comment

# The prompts name the language to write in.