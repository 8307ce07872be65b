# The fleet grows by a quarter. The newcomers ramp up through slow start.
endpoints: {count: 50, hardware: [1, 1.25]}
events:
  - {at: 50, kind: join, first: 40, count: 10}
