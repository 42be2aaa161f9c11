<error>
<error_num>-136</error_num>
<error_msg>Not <found></error_msg>
</error>
