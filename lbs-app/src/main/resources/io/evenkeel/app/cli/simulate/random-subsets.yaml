# Each client uses 20 endpoints picked at random, so some endpoints get more than their share of clients.
endpoints: {count: 100, hardware: [1, 1.2], background: 0.05}
clients: {count: 400, subset: 20, swing: 0.15}
reports: {noise: 0.03}
