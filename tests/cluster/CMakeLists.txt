wc_add_pytest(cluster_slurm test_slurm_jobs.py WITHIN ${CMAKE_CURRENT_SOURCE_DIR}/with-slurm.sh)
wc_add_pytest(cluster_hosts test_three_hosts.py WITHIN ${CMAKE_CURRENT_SOURCE_DIR}/with-hosts.sh)
