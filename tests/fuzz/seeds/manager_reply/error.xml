<acct_mgr_reply>
<error_num>-206</error_num>
<error_msg>Wrong password</error_msg>
</acct_mgr_reply>
