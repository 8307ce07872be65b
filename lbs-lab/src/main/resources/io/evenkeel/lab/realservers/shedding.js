// Works on POOL requests at a time, each for COST_MS. It queues as many again, and refuses the rest.
const http = require('node:http');

const { HOST, PORT, COST_MS, POOL } = process.env;
const queue = [];
let working = 0;

function work() {
  if (working === Number(POOL) || queue.length === 0) return;
  const response = queue.shift();
  working++;
  setTimeout(() => {
    response.end();
    working--;
    work();
  }, Number(COST_MS));
}

const server = http.createServer((request, response) => {
  if (queue.length === Number(POOL)) return response.writeHead(503).end();
  queue.push(response);
  work();
});
// Closing an idle connection races with the proxy's next request on it, which would then fail.
server.keepAliveTimeout = 0;
server.listen(Number(PORT), HOST);
