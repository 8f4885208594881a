;;;; The readable text of a web page.

(defconstant %entity-names
    "34 quot 38 amp apos 60 lt 62 gt 160 nbsp iexcl cent pound curren yen brvbar sect uml copy ordf
     laquo not shy reg macr deg plusmn sup2 sup3 acute micro para middot cedil sup1 ordm raquo
     frac14 frac12 frac34 iquest Agrave Aacute Acirc Atilde Auml Aring AElig Ccedil Egrave Eacute
     Ecirc Euml Igrave Iacute Icirc Iuml ETH Ntilde Ograve Oacute Ocirc Otilde Ouml times Oslash
     Ugrave Uacute Ucirc Uuml Yacute THORN szlig agrave aacute acirc atilde auml aring aelig ccedil
     egrave eacute ecirc euml igrave iacute icirc iuml eth ntilde ograve oacute ocirc otilde ouml
     divide oslash ugrave uacute ucirc uuml yacute thorn yuml 338 OElig oelig 352 Scaron scaron 376
     Yuml 402 fnof 710 circ 732 tilde 913 Alpha Beta Gamma Delta Epsilon Zeta Eta Theta Iota Kappa
     Lambda Mu Nu Xi Omicron Pi Rho 931 Sigma Tau Upsilon Phi Chi Psi Omega 945 alpha beta gamma
     delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigmaf sigma tau
     upsilon phi chi psi omega 977 thetasym upsih 982 piv 8194 ensp emsp 8201 thinsp 8204 zwnj zwj
     lrm rlm 8211 ndash mdash 8216 lsquo rsquo sbquo 8220 ldquo rdquo bdquo 8224 dagger Dagger bull
     8230 hellip 8240 permil 8242 prime Prime 8249 lsaquo rsaquo 8254 oline 8260 frasl 8364 euro
     8465 image 8472 weierp 8476 real 8482 trade 8501 alefsym 8592 larr uarr rarr darr harr 8629
     crarr 8656 lArr uArr rArr dArr hArr 8704 forall 8706 part exist 8709 empty 8711 nabla isin
     notin 8715 ni 8719 prod 8721 sum minus 8727 lowast 8730 radic 8733 prop infin 8736 ang 8743
     and or cap cup int 8756 there4 8764 sim 8773 cong 8776 asymp 8800 ne equiv 8804 le ge 8834 sub
     sup nsub 8838 sube supe 8853 oplus 8855 otimes 8869 perp 8901 sdot 8968 lceil rceil lfloor
     rfloor 9674 loz 9824 spades 9827 clubs 9829 hearts diams 10216 lang rang"
  "Those of HTML 4. A number is the code of the next name, and the names after it count on.")

(defconstant %entities
    (loop with table = (make-hash-table :test 'equal) and code = 0
          for word in (ppcre:split "\\s+" %entity-names)
          do (if (%parse-fixnum word)
                 (setq code (%parse-fixnum word))
                 (setf (gethash word table) (shiftf code (+ code 1))))
          finally (return table)))

(defun %entity-text (entity decimal hex name)
  (let ((code (cond (name (gethash name %entities))
                    (t (parse-integer (or decimal hex) :radix (if hex 16 10))))))
    (cond ((not code) entity)
          ((eq code 160) " ")
          ((< 0 code 256) (string (char %cp1252 code)))
          (t (string (code-char (if (< 0 code char-code-limit) code 65533)))))))

(defun %without-entities (text)
  (if (find #\& text)
      (ppcre:regex-replace-all "&(?:#(\\d+);?|#[xX]([0-9a-fA-F]+);?|(\\w+);)" text #'%entity-text
                               :simple-calls t)
      text))

(defconstant %markup
    "(?isx) <!--.*?(?:-->|\\z)
     | <(script|style|template|svg)(?=[\\s>])(?:[^>]*/>|.*?(?:</\\1\\s*>|\\z))
     | <[!?][^>]*>
     | <(/?)([a-z][\\w:-]*) (?>[^>=]+|=\\s*\"[^\"]*\"|=\\s*'[^']*'|=)* (?:>|\\z)"
  "A comment, an element that shows no text, a declaration, or a tag with its slash and its name.")

(defconstant %block-tags
    '("address" "article" "aside" "blockquote" "br" "caption" "dd" "details" "div" "dl" "dt"
      "figcaption" "figure" "footer" "form" "h1" "h2" "h3" "h4" "h5" "h6" "header" "hr" "li" "main"
      "nav" "ol" "p" "pre" "section" "summary" "table" "title" "tr" "ul"))

(defun html-text (html)
  "Return the readable text of HTML, a line for each block, with no tags, scripts or styles."
  (let ((out (%object t)) (gap "") (verbatim-p nil) (start 0))
    (labels ((widen (new)
               (unless (equal gap %newline)
                 (setq gap new)))
             (add (text)
               (when (plusp (%size text))
                 (%add (%add out (if (eq (%size out) 0) "" gap)) (%without-entities text))
                 (setq gap "")))
             (add-words (text)
               (loop for (word . more) on (%split text '(#\Space #\Newline #\Return #\Tab))
                     do (add word)
                        (when more
                          (widen " "))))
             (add-up-to (end)
               (funcall (if verbatim-p #'add #'add-words) (subseq html start end))))
      (ppcre:do-scans (from to starts ends %markup (%check html stringp string))
        (add-up-to from)
        (setq start to)
        (let ((tag (and (aref starts 2)
                        (string-downcase (subseq html (aref starts 2) (aref ends 2))))))
          (cond ((member tag %block-tags :test #'equal) (widen %newline))
                ((member tag '("td" "th" "option" "button") :test #'equal) (widen " ")))
          (when (equal tag "pre")
            (setq verbatim-p (= (aref starts 1) (aref ends 1))))))
      (add-up-to nil))
    out))
