<project_init>
<url>https://beta.test/</url>
<name>Beta</name>
<account_key>k</account_key>
<embedded>1</embedded>
</project_init>
