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

(defun %entity-character (decimal hex name)
  (let ((code (if name
                  (gethash name %entities)
                  (parse-integer (or decimal hex) :radix (if hex 16 10)))))
    (cond ((not code) nil)
          ((eq code 160) #\Space)
          ((< 0 code 256) (%ref %cp1252 code))
          (t (code-char (if (< 0 code char-code-limit) code 65533))))))

(defun %without-entities (text)
  (if (%search "&" text 0)
      (let ((out (%object t)) (start 0))
        (%do-matches ("&(?:#(\\d+);?|#[xX]([0-9a-fA-F]+);?|(\\w+);)" text 0 nil 64)
          (let ((char (%entity-character (%group-text %match text 1) (%group-text %match text 2)
                                         (%group-text %match text 3))))
            (when char
              (%push char (%extend out text start (%match-start %match)))
              (setq start (%match-end %match)))))
        (%extend out text start (%size text)))
      text))

;;; Tags

(defconstant %markup
    "(?isx) < (?: (script|style|template|svg)(?=[\\s>]) (?:[^>]*/>|(?>[^<]*<)*?/\\1\\s*>|.*)
                | (/?[a-z][\\w:-]*) (?>[^>=]+|=\\s*\"[^\"]*\"|=\\s*'[^']*'|=)* (?:>|\\z)
                | !--.*?(?:-->|\\z)
                | !\\[CDATA\\[(.*?)(?:\\]\\]>|\\z)
                | [!?][^>]*> )"
  "An element that shows no text, a tag with its name, a comment, literal text, or a declaration.")

(defconstant %tag-roles
    (loop with table = (make-hash-table :test 'equal)
          for (opening closing . names)
            in '((:block :block address article aside blockquote br caption dd details div dl dt
                  figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr li main nav ol p section
                  summary title ul)
                 (:word :word option button) (:pre :end-pre pre) (:link :link a) (:sub nil sub)
                 (:sup :end-sup sup) (:table :end-table table) (:row :end-row tr)
                 (:cell nil td th))
          do (dolist (name names)
               (setf (gethash (string name) table) opening
                     (gethash (%join "/" (string name)) table) closing))
          finally (return table))
  "What each tag does to the text, by its name in capitals. That of a closing tag has its slash.")

(defun %attribute (name tag)
  (ppcre:register-groups-bind (double single bare)
      ((%join "(?i)\\s" name "\\s*=\\s*(?:\"([^\"]*)|'([^']*)|([^\\s>]*))") tag)
    (%without-entities (or double single bare))))

;;; The text

(%defrecord page
  %page-text
  %page-gap                             ; the blank owed before more text, NIL, or :NONE for never
  %page-verbatim-p
  %page-link                            ; the address of the link that is open
  %page-raised                          ; where the open superscript starts
  %page-column                          ; that of the open cell, or NIL
  %page-spans)                          ; for each open table, its cells that span: (rows from to)

(defun html-text (html &key links)
  "Return the readable text of HTML: a line for each block, a tab between a table's cells, and no
tags, scripts or styles. With LINKS, each link's address follows it in angle brackets."
  (let ((html (%simple (%check html stringp string)))
        (page (%make 'page (%object t) :none nil nil nil nil (list nil)))
        (start 0))
    (%do-matches (%markup html 0 nil 64) ; a hot path
      (when (< start (%match-start %match))
        (%add-words page (%without-entities (%slice html start (%match-start %match)))))
      (setq start (%match-end %match))
      (let* ((name (%group-text %match html 2))
             (role (and name (gethash (%case name t) %tag-roles))))
        (cond ((not name) (%add-words page (or (%group-text %match html 3) "")))
              ((and role (or links (not (eq role :link))))
               (%obey-tag page role (%group-text %match html 0))))))
    (%add-words page (%without-entities (%from html start)))
    (%obey-tag page :link "")
    (%page-text page)))

(defun %add-words (page text)
  (let ((words (if (%page-verbatim-p page) (list text) (%split-at %blanks text 0 (%size text)))))
    (%while words                       ; a hot path
      (unless (eq (%size (car words)) 0)
        (%add-text page (car words)))
      (when (and (setq words (cdr words)) (not (%page-gap page)))
        (setf (%page-gap page) #\Space)))))

(defun %add-text (page text)
  (when (characterp (%page-gap page))
    (%push (%page-gap page) (%page-text page)))
  (%add (%page-text page) text)
  (setf (%page-gap page) nil))

(defun %break-line (page)
  "Inside a cell a space must do, or the columns after it would be lost."
  (cond ((%page-column page) (%add-words page " "))
        ((> (%size (%page-text page)) 0) (setf (%page-gap page) #\Newline))))

(defun %obey-tag (page role tag)
  (let ((out (%page-text page)))
    (case role
      (:block (%break-line page))
      (:cell (%start-cell page tag))
      ((:row :end-row :table :end-table) (%end-row page role))
      (:word (%add-words page " "))
      (:link (when (%page-link page)
               (%add-words page (%join " <" (%page-link page) ">")))
             (setf (%page-link page) (%attribute "href" tag)))
      ((:pre :end-pre) (%break-line page)
                       (setf (%page-verbatim-p page) (eq role :pre)))
      (:sub (when (and (> (%size out) 0) (digit-char-p (%ref out (- (%size out) 1))))
              (%add-text page "_")))    ; H2O reads well, but 101 in base 2 is not 1012
      (:sup (%add-text page "^")
            (setf (%page-raised page) (%size out)))
      (:end-sup (let ((raised (%from out (or (shiftf (%page-raised page) nil) (%size out)))))
                  (when (and (> (%size raised) 1) (%scan "+-−*/ " raised 1 (%size raised)))
                    (%add (%resize out (- (%size out) (%size raised)) #\Space)
                          (%join "(" raised ")"))))))))

;;; Tables

(defun %end-row (page role)
  (setf (%page-column page) nil)
  (%break-line page)
  (let ((spans (%page-spans page)))
    (case role
      (:table (push nil (%page-spans page)))
      (:end-table (setf (%page-spans page) (or (cdr spans) spans)))
      (:row (setf (car spans) (loop for span in (car spans)
                                    when (plusp (decf (car span))) collect span))))))

(defun %start-cell (page tag)
  "Write a tab for the cell before, and one for each column that some other cell reaches into."
  (let* ((before (%page-column page)) (column (if before (+ before 1) 0))
         (spans (%page-spans page)))
    (%while (and (car spans) (find-if (lambda (span) (<= (second span) column (third span)))
                                      (car spans)))
      (setq column (+ column 1)))
    (when (> column 0)
      (when (eq (%page-gap page) #\Space)
        (setf (%page-gap page) nil))
      (%add-text page (%repeat #\Tab (- column (or before 0))))
      (setf (%page-gap page) :none))
    (setf (%page-column page) column)
    (when (%search "SPAN" (%case tag t) 0)
      (flet ((reach (name)
               (min 1000 (or (parse-integer (or (%attribute name tag) "") :junk-allowed t) 1))))
        (push (list (reach "rowspan") column (+ column (reach "colspan") -1)) (car spans))))))
