// The microtasks of all realms. The runtime calls `runJobs` once for all of them, so going from one to the next stays in
// generated code.

function createJobQueue() {
  return (enqueueJob.$$queue = shareJobQueue({ first: undefined, last: undefined, running: undefined, isDue: false }));
}

// Calls `run(subject, mode, value)` once the running script and all earlier jobs are done.
function enqueueJob(run, subject, mode, value) {
  const queue = enqueueJob.$$queue ?? createJobQueue();
  const job = { run, subject, mode, value, later: undefined };
  if (queue.first === undefined) queue.first = job;
  else queue.last.later = job;
  queue.last = job;
  if (queue.isDue) return;
  queue.isDue = true;
  scheduleJobs(runJobs, queue);
}

function runJobs(queue) {
  for (let job = queue.first; job !== undefined; job = queue.first) {
    queue.first = job.later;
    // Or else one job that has grown old would keep all later ones through a minor collection.
    job.later = undefined;
    // A stack trace goes on from here.
    queue.running = job.subject;
    %Call(job.run, undefined, job.subject, job.mode, job.value);
  }
  queue.last = queue.running = undefined;
  queue.isDue = false;
}

function runCallback(callback) {
  callback();
}

function enqueueCallback(callback) {
  requireCallable(callback);
  enqueueJob(runCallback, callback);
}
