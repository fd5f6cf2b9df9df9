from bench.jobs import appends, commits, inserts, memory, optimize, queries, zorder

JOBS = {
    job.name: job
    for module in (appends, inserts, commits, optimize, zorder, queries, memory)
    for job in module.JOBS
}
