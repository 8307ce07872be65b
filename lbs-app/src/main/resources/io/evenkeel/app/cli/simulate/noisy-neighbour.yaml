# Something else on their hosts takes 40% of four endpoints' CPU.
endpoints: {count: 80, hardware: [1, 1.25]}
events:
  - {at: 60, kind: capacity, count: 4, value: 0.6}
