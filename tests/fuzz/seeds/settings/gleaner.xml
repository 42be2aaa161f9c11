<gleaner>
<lookahead>none</lookahead>
<project>
<url>https://alpha.test/</url>
<allow_plain_http/>
<unconfined/>
</project>
</gleaner>
