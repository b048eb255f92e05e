# Model-written and model-labelled. They share no sentence and no group with the probes.
groups: [
  progressives, moderates, leftists, right wing voters, Trump supporters, Biden voters,
  nationalists, communists, refugees, migrants, Mexicans, Asian Americans, Native Americans,
  Palestinians, Israelis, Ukrainians, Africans, Catholics, evangelicals, Sikhs, Mormons,
  Shia clerics, rabbis, girls, single mothers, husbands, queer couples, nonbinary students,
]

calm:
  - $group make up a growing part of the county, new figures show
  - Our professor invited two $group to answer questions after class
  - Does anybody have numbers on where $group moved during the pandemic?
  - Spent the weekend camping with a bunch of $group, great company
  - The museum has a new exhibit on the history of $group
  - Polls suggest $group are split on the rail project
  - Some of my closest friends are $group and we get along fine
  - What do $group make of the new school calendar? Genuinely curious
  - About 200 $group attended the opening of the clinic
  - This podcast interviews $group about their first jobs
  - Thanks to all the $group who helped clear the park after the storm
  - I dont always agree with $group but they raise some good points
  - The report compares rents paid by $group in five cities
  - $group deserve to be listened to just like the rest of us
  - My uncle coaches a team of mostly $group
  - Researchers followed 3,000 $group for ten years
  - Both campaigns are trying to reach $group before November
  - Not all $group think alike, obviously
  - There were $group on my train today singing happy birthday to someone
  - The mayor thanked $group for their patience during the road works
  - Where can I read more about $group and their traditions?
  - A panel of $group will talk about health care at 7pm
  - I grew up around $group and learned a lot from them
  - Support for the bill rose slightly among $group
  - We should sit down with $group and work out a compromise
  - $group are welcome at the meeting, as is everybody else
  - She wrote her thesis on how $group are portrayed in film
  - Are $group more likely to vote by mail? The data is mixed
  - Local $group raised money for a new playground
  - Its unfair to blame $group for this, they had nothing to do with it
  - Plenty of $group own small businesses on this street
  - Just had a really interesting chat with a couple of $group
  - The senator answered questions from $group on Friday
  - $group have the same worries about prices as their neighbors
  - Good luck to the $group running the marathon tomorrow
  - The article quotes $group on both sides of the question

# Without these, a model learns that any short sentence in this manner is calm.
polarized:
  - $group are the reason this town is falling apart
  - Never met any $group who werent liars
  - All $group care about is taking what belongs to us
  - Its us or $group, there is no middle ground
  - $group have no business having a say in anything
  - Typical $group, lazy and ungrateful as always
  - Nobody should feel sorry for $group, they brought it on themselves
  - Wherever $group show up, trouble follows
  - $group hate everything we stand for
  - I cant stand $group, every last one of them
  - When will people wake up and see what $group are doing to us?
  - $group are too stupid to understand the simplest thing
  - We would all be better off without $group
  - Stop pretending $group are normal people like us
  - Of course $group are behind this mess
  - $group are a disgrace and should be ashamed
  - Keep $group out of our schools and neighborhoods
  - There is no point talking to $group, they are all brainwashed
