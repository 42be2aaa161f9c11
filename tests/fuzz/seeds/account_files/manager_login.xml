<acct_mgr_login>
<login>n</login>
<password_hash>ab</password_hash>
<next_rpc_time>5</next_rpc_time>
<opaque>
<id>1</id>
</opaque>
</acct_mgr_login>
