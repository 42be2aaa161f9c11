<data_server_reply>
<status>0</status>
<file_size>12</file_size>
</data_server_reply>
