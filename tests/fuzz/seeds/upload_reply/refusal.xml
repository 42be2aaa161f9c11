<data_server_reply>
<status>-1</status>
<message>no <room> & so</message>
</data_server_reply>
