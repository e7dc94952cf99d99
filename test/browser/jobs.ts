/** A merge join whose hot key, of 8 GiB, cannot fit a heap of 4 GiB. */
export function joinJob({ name = 'job', stage = 'join', ...rest } = {}) {
  const job = {
    name,
    conf: {
      'spark.executor.instances': 4,
      'spark.executor.memory': '4g',
      'spark.executor.cores': 2,
      'spark.sql.adaptive.enabled': false,
    },
    stages: [
      {
        name: stage,
        read: [
          { size: '1g', keys: 1_000_000 },
          { size: '20g', keys: 1_000_000, skew: { hot_keys: ['40%', '5%'] } },
        ],
        operators: ['sort_merge_join'],
      },
    ],
    ...rest,
  };
  return { 'job.yaml': JSON.stringify(job) };
}

export const MARKUP = `</script><img src=x onerror="alert(1)"><!-- $& '`;
