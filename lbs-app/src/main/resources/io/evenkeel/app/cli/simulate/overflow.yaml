# Demand doubles for a while, and later half of the endpoints die. Two other datacenters take what there is no room for.
endpoints: {count: 40, hardware: [1, 1.3], background: 0.03}
clients: {utilization: 0.6}
overflow:
  above: 0.8
  to:
    - {endpoints: 30, utilization: 0.5}
    - {endpoints: 60, utilization: 0.4}
events:
  - {at: 20, kind: demand, value: 2}
  - {at: 60, kind: demand, value: 1}
  - {at: 80, kind: leave, count: 20}
  - {at: 120, kind: join, count: 20}
