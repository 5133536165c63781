// The `machine` job on XState. One untimed round lets the compiler warm up.
const { createActor, createMachine } = require("xstate");

const [job, ...numbers] = process.argv.slice(2);
const [size, rounds] = numbers.map(Number);
if (job !== "machine") throw new Error(`there is no job "${job}"`);

let calls = 0;
let checksum = 0;

function state(weight, next) {
  const entry = () => {
    calls++;
    checksum += weight;
  };
  return { entry, on: { next } };
}

const light = createMachine({
  initial: "green",
  states: { green: state(1, "amber"), amber: state(2, "red"), red: state(3, "green") },
});
const actor = createActor(light).start();
const event = { type: "next" };
const operations = size * rounds;

for (let i = 0; i < size; i++) actor.send(event);
const cpuBefore = process.cpuUsage();
const wallBefore = process.hrtime.bigint();
for (let i = 0; i < operations; i++) actor.send(event);
const wall_ns = Number(process.hrtime.bigint() - wallBefore);
const { user, system } = process.cpuUsage(cpuBefore);
const cpu_ns = (user + system) * 1000;

console.log(JSON.stringify({ operations, calls, checksum, cpu_ns, wall_ns, bytes: 0 }));
