# Under zone affinity, 70% of the clients sit in a zone that has 20% of the endpoints.
endpoints: {count: 100, hardware: [1, 1.2]}
zone_affinity: true
zones:
  - {endpoints: 20, clients: 70}
  - {endpoints: 40, clients: 15}
  - {endpoints: 40, clients: 15}
