<boinc_gui_rpc_reply>
<?xml version="1.0"?>
<a b="c">x &amp; &#65; &#x263a; & <</a>
<body><![CDATA[
<b>
]]></body>
<!-- c -->
<open>
<flag/>
</boinc_gui_rpc_reply>
