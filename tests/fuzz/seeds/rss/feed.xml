<?xml version="1.0"?>
<rss version="2.0">
<channel>
<title>News</title>
<item>
<title>A &amp; B</title>
<link>https://alpha.test/n?a=1&b=2</link>
<guid isPermaLink="true">1</guid>
<description><![CDATA[<p>text</p>]]></description>
<pubDate>Sat, 08 Sep 2001 01:00:00 GMT</pubDate>
<is_private>1</is_private>
<category>c</category>
</item>
<item>
<title>Two</title>
</item>
</channel>
</rss>
