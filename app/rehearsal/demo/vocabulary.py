"""What the demo's simulated participants write. It is model-written, and no one's data.

Each concept has its category and its properties, most typical first. A property is its code,
then other ways of saying it.
"""

VOCABULARY = {
    "dog": (
        "concrete",
        "barks/it barks/barking; has four legs/4 legs/four legs; is a pet/pet/kept as a pet; "
        "has fur/furry/hairy; loyal/is loyal/faithful; has a tail/wags its tail; "
        "is an animal/animal; friendly/is friendly; needs walks/goes for walks; bites/can bite; "
        "guards the house; smells well/good nose; chews bones; fetches sticks; many breeds; "
        "playful; chases cats; can be trained; wears a collar; related to wolves; drools; "
        "herds sheep; has a wet nose",
    ),
    "lemon": (
        "concrete",
        "sour/is sour/tastes sour; yellow/is yellow/bright yellow; is a fruit/fruit/citrus fruit; "
        "juicy/has juice; grows on trees/from a tree; has seeds/pips; used in drinks/lemonade; "
        "has a peel/thick peel; oval/oval shape; has vitamin C; smells fresh; goes with fish; "
        "used in cakes; not sweet; good for colds; used for cleaning; stings in a cut; small; "
        "grows in warm places; like a lime; cheap",
    ),
    "bicycle": (
        "concrete",
        "has two wheels/2 wheels/two wheels; has pedals/pedals/you pedal it; for transport/gets "
        "you around; has a saddle/seat; has handlebars/handlebar; exercise/keeps you fit; "
        "has a chain/chain; made of metal/metal frame; has brakes; has no engine; has a bell; "
        "has gears; needs balance; gets stolen; cheap/cheap to run; children learn it; "
        "used for racing; gets punctures; needs a helmet; quiet; has a basket; has lights",
    ),
    "bat (animal)": (
        "concrete",
        "flies/can fly/it flies; nocturnal/comes out at night; has wings/wings; lives in caves/"
        "caves; hangs upside down/sleeps upside down; black/is black; is a mammal/mammal; "
        "uses echoes/echolocation; eats insects; small/is small; scary; vampires; is an animal/"
        "animal; has big ears; sees poorly; carries disease; lives in groups; has fur/furry; "
        "eats fruit; squeaks; has sharp teeth; not a bird; hibernates; roosts in attics",
    ),
    "freedom": (
        "abstract",
        "choice/being able to choose/making your own choices; is a right/human right; "
        "no limits/without limits; independence/being independent; speaking your mind/free speech; "
        "not in prison; democracy; worth fighting for; happiness/feels good; responsibility; "
        "travel/going anywhere; birds; open spaces; peace; is a feeling/feeling; can be lost; "
        "having money; adulthood; holidays; equality; flags; not being afraid; privacy; "
        "revolution; the sea; spare time; is an ideal; voting; being yourself; has a price; "
        "leaving home; religion; hard to define; laws; courage; driving; slavery; the press",
    ),
    "trust": (
        "abstract",
        "relying on someone/rely on others; takes time/built over time; honesty/being honest; "
        "friends/friendship; can be broken/easily broken; safety/feeling safe; is earned/you earn "
        "it; is a feeling/feeling; loyal/loyalty; keeping secrets; love; family; belief; promises; "
        "mutual; risk; betrayal; teamwork; doctors; handshakes; being open; respect; banks; "
        "hard to regain; faith; children have it; no doubts; marriage; lending things; instinct; "
        "peace; contracts; reputation; letting go; eye contact",
    ),
    "boredom": (
        "abstract",
        "nothing to do/having nothing to do; is a feeling/feeling/an emotion; time drags/time goes "
        "slowly; yawning/you yawn; waiting/queues; tired/tiredness; no interest/not interested; "
        "repetition/the same again; lectures; restless; rainy days; scrolling; unpleasant; "
        "leads to ideas; daydreaming; being alone; Sundays; snacking; meetings; grey; sighing; "
        "long journeys; watching the clock; chores; children complain; silence; doodling; "
        "spare time; sadness; television; fidgeting; routine; passes",
    ),
    "luck": (
        "abstract",
        "chance/by chance/random; good or bad/can be good or bad; clover/four-leaf clover; "
        "lottery/winning the lottery; out of your control/cannot control it; superstition; "
        "gambling/casinos; fortune; dice; horseshoes; unexpected; not skill; fate; number 7; "
        "number 13; black cats; wishing someone well; right place and time; runs out; charms; "
        "happiness; unfair; coincidence; crossed fingers; exams; belief; beginners have it; risk; "
        "finding money; broken mirrors; stars; narrow escapes; rare; hope",
    ),
}
