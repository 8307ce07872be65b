# Overnight only background work is left. The weights have to fit the morning's traffic.
endpoints: {count: 48, hardware: [1, 1.25], background: 0.05}
events:
  - {at: 40, kind: demand, value: 0.002}
  - {at: 90, kind: demand, value: 1}
