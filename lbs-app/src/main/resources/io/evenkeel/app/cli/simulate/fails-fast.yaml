# For a while three endpoints refuse every request, which costs them almost nothing.
endpoints: {count: 48, hardware: [1, 1.25]}
events:
  - {at: 40, kind: errors, count: 3, value: 1}
  - {at: 70, kind: errors, count: 3, value: 0}
