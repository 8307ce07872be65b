# Ten thousand clients of uneven size, each given 20 of a thousand endpoints by the service.
endpoints: {count: 1000, hardware: [1, 1.2, 1.45]}
clients: {count: 10000}
subset: 20
