<project_config>
<name>Beta</name>
<terms_of_use>a <b> & c</terms_of_use>
<platforms>
<platform>
<platform_name>test</platform_name>
</platform>
</platforms>
</project_config>
