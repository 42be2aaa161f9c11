<?xml version="1.0" encoding="ISO-8859-1" ?>
<!DOCTYPE r [<!ENTITY e "x">]>
<root>
<a name="x &amp; y">café & 1 < 2 &#233;&#x1F600;</a>
<!-- a -- b -->
<text><b>bold</b> &lt;<![CDATA[ ]] ]]></text>
<raw>
<i>&
</raw>
<b><c/><d >1</d ></b>
<Up a=b c='d'></Up>
</root>
tail