# Three endpoints wait on a slow disk for a while. Their CPU falls as requests pile up.
endpoints: {count: 48, hardware: [1, 1.25]}
events:
  - {at: 40, kind: stall, count: 3, value: 10}
  - {at: 70, kind: stall, count: 3, value: 1}
