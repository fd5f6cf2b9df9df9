from bench.jobs import appends, commits, inserts, log, memory, optimize, queries, zorder

JOBS = {
    job.name: job
    for module in (appends, inserts, commits, optimize, zorder, queries, log, memory)
    for job in module.JOBS
}
