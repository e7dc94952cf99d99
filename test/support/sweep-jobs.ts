/** A merge join whose hot key needs about 3g of heap. Near that, whether it fails depends on the seed. */
export const HOT_KEY = {
  'job.yaml': `
conf: { spark.executor.instances: 4, spark.executor.memory: 4g, spark.executor.cores: 2, spark.sql.adaptive.enabled: false, spark.sql.shuffle.partitions: 16 }
stages:
  - name: join
    read: [{ size: 100m, keys: 1000000 }, { size: 1g, keys: 1000000, skew: { hot_keys: [40%, 5%] } }]
    operators: [sort_merge_join]
`,
};

/** It gathers one key's 0.6 GiB. At ten times that, no executor that its nodes hold has the heap. */
export const GATHER = {
  'job.yaml': `
conf: { spark.executor.memory: 4g, spark.sql.shuffle.partitions: 8 }
cluster: { node: { memory: 8g } }
stages: [{ name: gather, read: { size: 1g, keys: 1000, skew: { hot_keys: [60%] } }, operators: [group_by_key] }]
`,
};
