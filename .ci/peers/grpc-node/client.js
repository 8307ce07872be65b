// A stock gRPC client. For each line "SERVICE TIMEOUT_MS [X-KEY]" it makes one call, and prints "ok BACKEND" or "failed REASON".
const readline = require('node:readline');
const grpc = require('@grpc/grpc-js');
const xds = require('@grpc/grpc-js-xds');

xds.register();

const clients = new Map();

function call(service, millis, key) {
  if (!clients.has(service)) {
    const credentials = new xds.XdsChannelCredentials(grpc.credentials.createInsecure());
    clients.set(service, new grpc.Client(`xds:///${service}`, credentials));
  }
  const headers = new grpc.Metadata();
  if (key) headers.set('x-key', key);
  return new Promise((resolve) => {
    clients.get(service).makeUnaryRequest(
      '/evenkeel.lab.Backend/Identify',
      (bytes) => bytes,
      (bytes) => bytes.toString(),
      Buffer.alloc(0),
      headers,
      { deadline: Date.now() + Number(millis) },
      (error, backend) => resolve(error ? `failed ${JSON.stringify(error.message)}` : `ok ${backend}`),
    );
  });
}

async function main() {
  for await (const line of readline.createInterface({ input: process.stdin })) {
    console.log(await call(...line.split(' ')));
  }
  process.exit(0);
}

main();
