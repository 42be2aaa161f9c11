<account_out>
<authenticator>abc</authenticator>
</account_out>
