// The microtasks of all realms. The runtime calls `runJobs` once for all of them, so going from one to the next stays in
// generated code.

function createJobQueue() {
  return (enqueueJob.$$queue = shareJobQueue({ first: undefined, last: undefined, $$subject: undefined, isDue: false }));
}

// A call of `run(subject, mode, value, handler)` that is yet to be made.
function createJob(run, subject, mode, value, handler) {
  return { run, $$subject: subject, mode, $$value: value, $$handler: handler, later: undefined };
}

// Makes that call once the running script and all earlier jobs are done.
function enqueueJob(run, subject, mode, value, handler) {
  appendJob(createJob(run, subject, mode, value, handler));
}

function appendJob(job) {
  const queue = enqueueJob.$$queue ?? createJobQueue();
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
    queue.$$subject = job.$$subject;
    %Call(job.run, undefined, job.$$subject, job.mode, job.$$value, job.$$handler);
  }
  queue.last = queue.$$subject = undefined;
  queue.isDue = false;
}

function runCallback(callback) {
  callback();
}

function enqueueCallback(callback) {
  requireCallable(callback);
  enqueueJob(runCallback, callback, NEXT);
}
