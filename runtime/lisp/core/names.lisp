;;;; The names of symbols. The machine has one table of symbols, from which the library's code is
;;;; read, and a symbol's key there shows its package: :KEY, DEX:GET, %INTERNAL. A plain key belongs
;;;; to COMMON-LISP or else to COMMON-LISP-USER, and is kept behind a bar if it could be mistaken
;;;; for one of those. Every other symbol is outside that table, with a key like #:NAME. One that
;;;; has since gained or lost a package has a note of it.

(defun keywordp (object)
  "Is OBJECT a keyword?"
  (and (%namep object) (eq (%ref (%name object) 0) #\:)))

(defun %name-start (key)
  (cond ((or (eq (%ref key 0) #\|) (eq (%ref key 0) #\:)) 1)
        ((%search ":" key 0) (+ (%search ":" key 0) 1))
        (t 0)))

(defun %key-prefix (key)
  (case (%ref key 0)
    (#\| "")
    (#\% "SYS:")
    (t (%slice key 0 (%name-start key)))))

(defun symbol-name (symbol)
  "Return the name of SYMBOL."
  (let ((key (%name symbol)))
    (%from key (%name-start key))))

(defun make-symbol (name)
  "Return a new symbol that is in no package."
  (%check name stringp string)
  (%symbol (%join "#:" (string name))))

(defun %keyword (symbol)
  (%intern (%join ":" (symbol-name symbol))))

(defun %plain-key (name)
  (if (or (eq (%size name) 0) (%memq (%ref name 0) '(#\% #\|)) (%search ":" name 0))
      (%join "|" name)
      name))

(defun %plain-symbol (name)
  (cond ((equal name "NIL") nil)
        ((equal name "T") t)
        (t (%intern (%plain-key name)))))

(defun symbol-package (symbol)
  "Return the package that SYMBOL is in, or NIL."
  (let ((prefix (%key-prefix (%name symbol))))
    (cond ((%note symbol '%home) (car (%note symbol '%home)))
          ((eq (%size prefix) 0)
           (if (%presence (symbol-name symbol) %standard-package) %standard-package %user-package))
          (t (dolist (package %*packages*)
               (when (equal (%package-prefix package) prefix)
                 (return package)))))))

(defun %set-home (symbol package)
  (%set-note symbol '%home (list package)))

(defun %locked-p (symbol)
  "Does SYMBOL belong to the standard or to a library, so that the model may not redefine it?"
  (let ((home (symbol-package symbol)))
    (and home (%locked-package-p home))))

;;; The 978 names in COMMON-LISP are the plain ones that the library defines, less the agent's, and
;;; some more. A test counts them.

(defconstant %agent-names
    '("*INPUT*" "AGENT" "ASK-EACH" "EMIT" "HTML-TEXT" "PARSE-CSV" "PARSE-NUMBER" "SAY"
      "SEARCH-TRANSCRIPT" "SKILL" "SKILLS" "TRANSCRIPT" "WRITE-CSV"))

(defun %standard-p (name)
  (if (%interned (%plain-key name))
      (not (%one-of-p name %agent-names))
      (and (not (%scan (%join " " %newline) name 0 (%size name)))
           (or (%search (%join " " name " ") %more-standard-names 0)
               (%search (%join " " name %newline) %more-standard-names 0)))))

;; Those with no definition of their own: types, markers, and what this Lisp leaves out.
(defconstant %more-standard-names "
 &ALLOW-OTHER-KEYS &AUX &BODY &ENVIRONMENT &KEY &OPTIONAL &REST &WHOLE ** *** *BREAK-ON-SIGNALS*
 *COMPILE-FILE-PATHNAME* *COMPILE-FILE-TRUENAME* *COMPILE-PRINT* *COMPILE-VERBOSE* *LOAD-PRINT*
 *LOAD-VERBOSE* ++ +++ // /// ARRAY BASE-STRING BIGNUM BIT-VECTOR BREAK BROADCAST-STREAM
 BUILT-IN-CLASS CALL-METHOD CALL-NEXT-METHOD CLASS COMPILATION-SPEED COMPILE-FILE
 COMPILE-FILE-PATHNAME COMPILER-MACRO CONCATENATED-STREAM CONCATENATED-STREAM-STREAMS CONDITION
 COPY-PPRINT-DISPATCH DEBUG DECLARATION DEFINE-METHOD-COMBINATION DEFMACRO DEFUN DISASSEMBLE
 DOUBLE-FLOAT DRIBBLE DYNAMIC-EXTENT ECHO-STREAM ECHO-STREAM-INPUT-STREAM
 ECHO-STREAM-OUTPUT-STREAM ED FILE-AUTHOR FILE-STREAM FIXNUM FTYPE GENERIC-FUNCTION HASH-TABLE
 IGNORABLE IGNORE INLINE INSPECT INTEGER INVALID-METHOD-ERROR KEYWORD
 LOAD-LOGICAL-PATHNAME-TRANSLATIONS LOGICAL-PATHNAME LOGICAL-PATHNAME-TRANSLATIONS LONG-SITE-NAME
 MACHINE-INSTANCE MACHINE-TYPE MACHINE-VERSION MAKE-ECHO-STREAM MAKE-METHOD METHOD
 METHOD-COMBINATION METHOD-COMBINATION-ERROR NEXT-METHOD-P NIL NOTINLINE NUMBER OPTIMIZE OTHERWISE
 PACKAGE PPRINT-DISPATCH PPRINT-EXIT-IF-LIST-EXHAUSTED PPRINT-FILL PPRINT-INDENT PPRINT-LINEAR
 PPRINT-LOGICAL-BLOCK PPRINT-NEWLINE PPRINT-POP PPRINT-TAB PPRINT-TABULAR RANDOM-STATE RATIO
 READTABLE REAL RESTART ROOM SAFETY SATISFIES SEQUENCE SET-PPRINT-DISPATCH SHORT-SITE-NAME
 SIMPLE-ARRAY SIMPLE-BASE-STRING SIMPLE-BIT-VECTOR SIMPLE-STRING SIMPLE-VECTOR SINGLE-FLOAT
 SOFTWARE-TYPE SOFTWARE-VERSION SPACE SPECIAL SPEED STANDARD STANDARD-CLASS
 STANDARD-GENERIC-FUNCTION STANDARD-METHOD STANDARD-OBJECT STEP STREAM STRING-STREAM STRUCTURE
 STRUCTURE-CLASS STRUCTURE-OBJECT SYMBOL SYNONYM-STREAM T TRACE TRANSLATE-LOGICAL-PATHNAME
 TRANSLATE-PATHNAME TWO-WAY-STREAM TYPE UNTRACE VARIABLE Y-OR-N-P YES-OR-NO-P
")
