# What the picture models look for. docs/things.md explains the fields, and how to add your own.

# Ways in and out
- label: door
  size: [0.7, 3.6]
  place: floor
  names:
    - door
    - double door
    - glass door
    - sliding door
    - doorway, open doorway
- {label: lift, size: [1.2, 3.8], place: floor, names: ["lift, elevator, elevator doors"]}
- {label: stairs, size: [0.6, 15], names: ["stairs, staircase, stairway, steps, flight of stairs"]}
- {label: window, size: [0.3, 6], flat: true, names: [window]}
- {size: [1.2, 15], names: [escalator, "glass wall, glass partition, shop window, glass storefront"]}
- {size: [0.6, 3.5], place: floor, names: [turnstile, gate, revolving door]}
- {size: [0.5, 12], names: ["handrail, banister", railing, fence]}
- size: [0.04, 0.7]
  place: raised
  names:
    - door handle, doorknob
    - lift button, elevator buttons
    - light switch
    - intercom
    - card reader
    - fire alarm
    - thermostat
    - smoke detector
- {size: [0.04, 0.4], names: ["socket, power outlet"]}
- label: sign
  size: [0.08, 3]
  place: raised
  flat: true
  names:
    - sign, signboard, wall sign
    - exit sign, emergency exit sign
    - toilet sign, restroom sign
    - door sign, room number plate, nameplate
    - direction sign
    - warning sign
    - street sign, road sign
    - notice, paper notice
- {label: sign, size: [0.3, 1.2], place: floor, names: ["wet-floor sign, yellow wet floor sign"]}

# Furniture
- label: chair
  size: [0.25, 1.6]
  place: low
  names: [chair, "office chair, swivel chair", armchair, dining chair, "stool, bar stool", high chair]
- {label: sofa, size: [0.6, 4.5], place: low, names: ["sofa, couch, loveseat"]}
- {label: bench, size: [0.6, 4.5], place: low, names: [bench]}
- {label: bed, size: [0.9, 3.6], place: floor, names: [bed, bunk bed, "cot, crib"]}
- label: table
  size: [0.35, 6]
  place: low
  names: [table, "desk, office desk", dining table, coffee table, "side table, end table"]
- label: cabinet
  size: [0.35, 6]
  names:
    - cabinet, cupboard
    - wardrobe, closet
    - chest of drawers, dresser
    - bedside table, nightstand
    - kitchen cabinet
    - filing cabinet
    - locker
    - sideboard
    - display cabinet
- {label: bookshelf, size: [0.5, 8], names: ["bookshelf, bookcase", "shelf, shelving unit"]}
- {label: counter, size: [0.7, 8], place: low, names: ["counter, kitchen counter", reception desk]}
- {size: [0.3, 1.4], place: low, names: ["footstool, ottoman", beanbag]}
- {size: [0.8, 2.6], place: floor, names: [coat rack, ladder, easel, lectern, piano, treadmill]}
- {size: [0.8, 6], place: floor, names: ["partition, cubicle partition", "pillar, column"]}

# On walls
- {label: picture, size: [0.12, 3], place: raised, flat: true, names: ["picture, framed picture", painting, poster, map]}
- {label: mirror, size: [0.25, 4], flat: true, names: [mirror]}
- {label: whiteboard, size: [0.5, 5], flat: true, names: [whiteboard]}
- {label: tv, size: [0.25, 2.5], flat: true, names: ["TV, television", "monitor, computer monitor"]}
- {label: curtain, size: [0.6, 7], names: [curtain, shower curtain, "blind, window blinds"]}
- {size: [0.5, 6], place: raised, flat: true, names: ["noticeboard, bulletin board", blackboard, projector screen]}
- {size: [0.1, 1], place: raised, names: [clock, "speaker, loudspeaker", projector, security camera, calendar]}
- {size: [0.3, 3], names: [radiator, air conditioner, fireplace, flag, "vent, air vent"]}
- {label: lamp, size: [0.15, 2.3], names: [lamp, "table lamp, desk lamp", floor lamp]}
- {size: [0.1, 3], place: raised, names: ["ceiling light, fluorescent ceiling light", chandelier, "wall light, sconce", ceiling fan]}

# Safety
- {size: [0.2, 1.1], names: [fire extinguisher, first aid kit, defibrillator, fire hose]}

# Kitchens, bathrooms and laundries
- {label: refrigerator, size: [0.5, 2.5], place: floor, names: ["refrigerator, fridge"]}
- {label: microwave, size: [0.25, 1], names: ["microwave, microwave oven"]}
- {label: washing machine, size: [0.4, 2], names: [washing machine, tumble dryer]}
- {label: sink, size: [0.25, 1.8], place: raised, names: ["sink, washbasin"]}
- {label: toilet, size: [0.3, 1.3], place: low, names: [toilet]}
- {label: bathtub, size: [0.8, 2.5], place: low, names: ["bathtub, tub"]}
- {size: [0.4, 2], names: [oven, "cooker, stove", dishwasher, "cooker hood, range hood", urinal, "boiler, water heater", ironing board]}
- {size: [0.8, 3], names: ["shower, shower stall"]}
- size: [0.12, 0.9]
  names:
    - kettle
    - toaster
    - coffee machine
    - blender
    - "saucepan, cooking pot"
    - frying pan
    - tray
    - chopping board
    - "tap, faucet"
    - soap dispenser
    - paper towel dispenser
    - hand dryer
    - hand sanitiser
    - "jug, pitcher"
    - teapot
    - hair dryer
    - iron
- {size: [0.07, 0.45], names: ["toilet roll, toilet paper", kitchen roll, tissue box, toothbrush, soap]}
- {size: [0.15, 1.6], names: [towel, blanket]}
- {label: cup, size: [0.04, 0.28], names: [cup, mug, paper cup, "glass, drinking glass", wine glass]}
- {label: bottle, size: [0.07, 0.6], names: [bottle, water bottle, wine bottle, spray bottle, "flask, thermos"]}
- {size: [0.05, 0.5], names: [bowl, plate, "can, drink can", jar, knife, fork, spoon, "carton, milk carton"]}
- {size: [0.04, 0.5], names: [apple, banana, "orange, orange fruit", fruit, bread, sandwich, cake, pizza]}

# Things that are carried, or left about
- {label: bin, size: [0.2, 1.6], place: low, names: ["bin, trash can, waste basket, garbage bin", recycling bin, wheelie bin]}
- {label: box, size: [0.1, 1.6], names: [box, cardboard box, "storage box, plastic storage tub", crate, "parcel, package"]}
- {label: bag, size: [0.15, 1.3], names: [bag, "backpack, rucksack", handbag, "suitcase, luggage", "shopping bag, plastic bag", briefcase]}
- {label: pillow, size: [0.2, 1.2], names: [pillow, cushion]}
- {label: plant, size: [0.12, 5], names: ["plant, potted plant, houseplant", "flowers, bouquet"]}
- {label: laptop, size: [0.18, 0.7], names: [laptop]}
- {size: [0.15, 1.1], names: [basket, laundry basket, bucket, vase, fan, heater, watering can, toolbox]}
- {size: [0.2, 1.6], names: [printer, photocopier, "computer, computer tower", shredder]}
- {size: [0.15, 0.7], names: ["keyboard, computer keyboard", "telephone, desk phone", tablet, globe, radio, helmet, hat]}
- size: [0.04, 0.4]
  names:
    - phone, mobile phone, smartphone
    - mouse, computer mouse
    - remote control
    - keys
    - wallet
    - glasses, eyeglasses
    - headphones
    - watch, wristwatch
    - pen
    - scissors
    - stapler
    - tape, roll of tape
    - candle
    - camera
    - charger
    - dice
    - glove
- {size: [0.08, 0.6], names: [book, magazine, newspaper, "folder, ring binder", notebook, "shoe, shoes", boot, ball]}
- {size: [0.08, 1.2], names: [toy, teddy bear, "ornament, figurine", skateboard]}
- {size: [0.3, 1.8], names: ["coat, jacket", clothes, umbrella, guitar, tripod, broom, mop, vacuum cleaner]}
- {size: [0.3, 5], place: floor, names: [rug, doormat, "cable, electric cable", pallet]}

# People, animals, and what they travel with
- {label: person, size: [0.35, 2.4], names: ["person, man, woman, people, legs of a person"]}
- {size: [0.7, 2.3], names: [mannequin, statue]}
- {size: [0.2, 1.6], names: [dog, cat]}
- {size: [0.08, 0.7], names: [bird]}
- size: [0.5, 2.4]
  place: low
  names:
    - wheelchair
    - pushchair, stroller, pram
    - walking frame
    - mobility scooter
    - trolley, cart
    - shopping trolley, shopping cart
    - cleaning trolley, janitor cart
    - bicycle, bike
    - scooter, kick scooter
    - motorbike, motorcycle
    - wheelbarrow
- {size: [0.5, 1.7], names: [walking stick, crutch]}

# Public buildings
- size: [0.6, 2.6]
  names:
    - vending machine
    - ticket machine
    - cash machine, atm
    - water cooler, water dispenser
    - drinking fountain
    - information kiosk
    - queue barrier, stanchion
- {size: [0.2, 0.9], place: raised, names: ["till, cash register"]}

# Pavements
- {size: [1.2, 7], names: [car, van, taxi]}
- {size: [2, 20], names: [bus, "lorry, truck", tram, train, bus shelter, scaffolding]}
- {size: [0.3, 1.7], place: low, names: [bollard, traffic cone, fire hydrant, "planter, flower pot"]}
- {size: [0.5, 4], names: ["barrier, road barrier", bicycle rack, "postbox, mailbox", parking meter, picnic table, "skip, dumpster", fountain]}
- {size: [0.3, 8], names: [traffic light, "pole, metal pole", "lamp post, street light"]}
- {size: [0.6, 30], names: [tree, "bush, shrub", hedge]}
- {size: [0.4, 20], place: floor, names: ["zebra crossing, crosswalk", tactile paving, "kerb, curb", ramp, manhole cover, "drain, drain grate", puddle]}
