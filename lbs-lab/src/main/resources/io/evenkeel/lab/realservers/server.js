// Burns COST_MS of CPU time for each request. While FAULT_FILE exists, it takes requests and never answers them.
const fs = require('node:fs');
const http = require('node:http');

const { HOST, PORT, COST_MS, FAULT_FILE } = process.env;

function cpuMillis() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

const server = http.createServer((request, response) => {
  if (fs.existsSync(FAULT_FILE)) return;
  const end = cpuMillis() + Number(COST_MS);
  while (cpuMillis() < end);
  response.end();
});
// Closing an idle connection races with the proxy's next request on it, which would then fail.
server.keepAliveTimeout = 0;
server.listen(Number(PORT), HOST);
process.on('SIGTERM', () => server.close());
