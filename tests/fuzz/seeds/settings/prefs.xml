<global_preferences>
<source_project>https://alpha.test/</source_project>
<mod_time>5</mod_time>
<max_ncpus>2</max_ncpus>
<venue name="home">
<cpu_usage_limit>50,5</cpu_usage_limit>
</venue>
</global_preferences>
