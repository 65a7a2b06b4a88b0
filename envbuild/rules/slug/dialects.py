"""Whole behaviours of well-known slug libraries and of common home-made functions.

A few titles show little, so a dialect that explains them all supplies the treatment of the characters they lack.
Each is written as the options in which it differs from the defaults. `?` marks what a library spells from a table
of its own.
"""

_TYPOGRAPHY_ASCII = "curly-apostrophe=ascii curly-quotes=ascii dashes=ascii ellipsis=ascii"
_URI_MARKS = "underscore=keep dot=keep tilde=keep hyphen=keep"
_NPM_WORDS = (
    "ampersand=join:and dollar=join:dollar percent=join:percent less=join:less greater=join:greater pipe=join:or"
)

DIALECTS = {
    "plain": "apostrophe=drop curly-apostrophe=drop",
    "python-slugify": "signs=ascii curly-apostrophe=drop entities=decode thousands=join",
    "django": "punctuation=drop underscore=keep letters=decompose signs=decompose ends=underscores",
    "django-unicode": "punctuation=drop underscore=keep letters=keep marks=drop unicode=compose ends=underscores",
    "rails": "underscore=keep tones=split alphabets=split",
    "inflection": "underscore=keep letters=decompose signs=decompose",
    "jekyll": "letters=keep",
    "laravel": "punctuation=drop underscore=split at=word:at dashes=split currency=? cjk=drop",
    "symfony": "ampersand=word:and at=word:at currency=? cjk=?",
    "gosimple": "underscore=keep ampersand=join:and at=join:at apostrophe=drop quote=drop signs=ascii "
    "curly-apostrophe=drop ends=underscores",
    "npm-slugify": f"punctuation=drop {_NPM_WORDS} dashes=split signs=? curly-apostrophe=drop curly-quotes=drop "
    "ellipsis=drop emoji=drop cjk=drop",
    "npm-slugify-loose": f"punctuation=drop {_NPM_WORDS} {_TYPOGRAPHY_ASCII} signs=? emoji=drop cjk=drop "
    "asterisk=keep underscore=keep plus=keep tilde=keep dot=keep parentheses=keep apostrophe=keep quote=keep "
    "exclamation=keep colon=keep at=keep",
    "npm-slug": "punctuation=drop cjk=? empty=?",
    "sindresorhus": "ampersand=word:and umlauts=german camel=split digits=acronyms contractions=join signs=? "
    "curly-apostrophe=split curly-quotes=split dashes=split ellipsis=split emoji=? cjk=split",
    "speakingurl": "ampersand=word:and underscore=keep umlauts=german dollar=word:usd less=word:less-than "
    "greater=word:greater-than pipe=word:or signs=? curly-apostrophe=split dashes=split emoji=split cjk=split",
    "github-slugger": "punctuation=drop underscore=keep hyphen=keep letters=keep line-breaks=drop runs=keep ends=keep",
    "ghost": "underscore=keep apostrophe=drop signs=ascii line-breaks=drop",
    "lodash": "apostrophe=drop curly-apostrophe=drop camel=split digits=split tones=keep alphabets=keep signs=? "
    "curly-quotes=split dashes=split ellipsis=split emoji=?",
    "php-blog": "punctuation=drop underscore=keep dot=split slash=split dashes=split entities=drop tags=drop "
    "alphabets=lower-percent signs=? curly-apostrophe=drop curly-quotes=drop ellipsis=drop emoji=lower-percent "
    "eszett=join:s line-breaks=drop length=200",
    "ascii-split": "letters=split",
    "ascii-drop": "punctuation=drop underscore=keep letters=drop",
    "ascii-punctuation": "letters=keep signs=keep",
    "decompose-split": "latin=split alphabets=split",
    "decompose-drop": "punctuation=drop underscore=keep letters=decompose signs=decompose ends=spaces",
    "word-characters": "punctuation=drop underscore=keep hyphen=keep letters=keep runs=keep ends=spaces",
    "spaces-only": "punctuation=keep hyphen=keep letters=keep runs=spaces ends=spaces",
    "query-escape": f"punctuation=percent letters=percent {_URI_MARKS} runs=keep ends=spaces",
    "uri-component": f"punctuation=percent letters=percent {_URI_MARKS} exclamation=keep asterisk=keep "
    "apostrophe=keep parentheses=keep runs=spaces ends=spaces",
}
DEFAULT_DIALECT = "plain"
