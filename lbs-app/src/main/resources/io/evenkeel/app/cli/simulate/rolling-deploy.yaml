# Every endpoint is replaced on its own host, one every two rounds, and starts cold.
endpoints: {count: 24, hardware: [1, 1.4, 1.8], warm_up: {cost: 1.5, rounds: 8}}
events:
  - {at: 30, kind: deploy, count: 24, value: 2}
