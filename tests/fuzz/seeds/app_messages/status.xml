<current_cpu_time>1.5e+00</current_cpu_time>
<checkpoint_cpu_time>1</checkpoint_cpu_time>
<fraction_done>0.25</fraction_done>
<sporadic_ac>2</sporadic_ac>
