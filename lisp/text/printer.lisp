;;;; The printer. %PRINT adds an object's text to a string, which is a stream's buffer.

(defvar *print-escape* t "Is output meant to be read back?")
(defvar *print-readably* nil "Must output be able to be read back?")
(defvar *print-pretty* nil "Are long lists laid out over lines?")
(defvar *print-circle* nil "Is shared structure labelled? Circular structure always is.")
(defvar *print-base* 10 "The radix of the rationals that are printed.")
(defvar *print-radix* nil "Is that radix shown?")
(defvar *print-case* :upcase "The case of symbols: :UPCASE, :DOWNCASE or :CAPITALIZE.")
(defvar *print-length* nil "How many elements of a list or vector are shown, or NIL for all.")
(defvar *print-level* nil "How many levels of nesting are shown, or NIL for all.")
(defvar *print-gensym* t "Do symbols with no package get #: in front?")
(defvar *print-array* t "Are the elements of arrays shown?")
(defvar *print-right-margin* nil "The width for pretty printing, or NIL for 80.")
(defvar %*shared* nil "While labelling, a table of the objects met: T if once, or else a label.")

(defun %print-object (object out escape)
  (let ((*print-escape* escape))
    (cond ((not (or (consp object) (%nests-p object))) (%print-atom object out))
          (%*shared* (%print object out 0))
          (*print-circle* (%print-labelled object out))
          (t (let ((start (%size out)))
               (when (%catch '%circular (progn (if *print-pretty*
                                                   (%print-pretty object out)
                                                   (%print object out 0))
                                               nil))
                 (%print-labelled object (%resize out start nil))))))))

(defun %nests-p (object)
  (or (eq (%kind object) nil) (eq (%kind object) '%array) (eq (%kind (%kind object)) '%class)))

(defun %text-of (object escape)
  (if (and (%fixnump object) (eq *print-base* 10) (not *print-radix*))
      (%digits object)
      (let ((out (%object t)))
        (%print-object object out escape)
        out)))

(defun %print (object out depth)
  (cond ((and %*shared* (%print-label object out)))
        ((not (or (consp object) (%nests-p object))) (%print-atom object out))
        ((stringp object) (%print-atom (%simple object) out))
        ((and *print-level* (>= depth *print-level*)) (%push #\# out))
        ((and (eq depth 300) (not %*shared*) (%circular-p object)) (%throw '%circular t))
        ((consp object) (%print-list object out depth))
        ((arrayp object) (%print-array object out depth))
        (t (%print-instance object out depth))))

(defun %print-list (list out depth)
  (let ((prefix (and (consp (cdr list)) (not (cdr (cdr list))) (%abbreviation (car list))))
        (count 0) (milestone nil))
    (if prefix
        (%print (car (cdr list)) (%add out prefix) depth)
        (progn
          (%push #\( out)
          (%while (and (consp list) (not (eq count *print-length*)))
            (%print (car list) out (+ depth 1))
            (setq count (+ count 1))
            (when (eq (logand count (- count 1)) 0) ; Brent's way to find a cycle
              (setq milestone list))
            (when (setq list (cdr list))
              (%push #\Space out)
              (cond ((or (not (consp list)) (and %*shared* (%labelled-p list)))
                     (%print list (%add out ". ") (+ depth 1))
                     (setq list nil))
                    ((and (eq list milestone) (not *print-length*)) (%throw '%circular t)))))
          (%add out (if list "...)" ")"))))))

(defun %abbreviation (head)
  (cond ((eq head '%quasi) "`")
        ((eq head '%unquote) ",")
        ((eq head '%splice) ",@")
        ((not *print-pretty*) nil)
        ((eq head 'quote) "'")
        ((eq head 'function) "#'")))

(defun %print-array (array out depth)
  (let ((data (%data array)) (index -1))
    (labels ((row (dimensions depth)
               (cond ((not dimensions) (%print (%ref data (incf index)) out depth))
                     (t (%push #\( out)
                        (dotimes (i (car dimensions))
                          (when (> i 0)
                            (%push #\Space out))
                          (when (eq i *print-length*)
                            (incf index (%apply '* (cons (- (car dimensions) i) (cdr dimensions))))
                            (return (%add out "...")))
                          (row (cdr dimensions) (+ depth 1)))
                        (%push #\) out)))))
      (cond ((not *print-array*) (%print-unreadable array out (%text-of (type-of array) t) t))
            ((bit-vector-p array) (%print-atom (%simple array) out))
            ((vectorp array) (%push #\# out) (row (list (length array)) depth))
            (t (%add out (%join "#" (%digits (array-rank array)) "A"))
               (row (array-dimensions array) depth))))))

;;; Shared and circular structure

(defun %parts (object)
  (cond ((consp object) (list (car object) (cdr object)))
        ((or (stringp object) (not (%nests-p object))) nil)
        ((arrayp object) (%listed (if (vectorp object) object (%data object))))
        ((%structure-p object) (%listed (%add (vector) object)))))

(defun %circular-p (root)
  "Does ROOT hold something that holds itself?"
  (let ((open (make-hash-table :test 'eq)) (work (list root)))
    (block search
      (%while work
        (let ((object (pop work)))
          (cond ((eq object '%leave) (setf (gethash (pop work) open) '%done))
                ((eq (gethash object open) t) (return-from search t))
                ((and (not (gethash object open)) (%parts object))
                 (setf (gethash object open) t)
                 (setq work (%append (%parts object) (list* '%leave object work))))))))))

(defun %print-labelled (root out)
  (let ((%*shared* (make-hash-table :test 'eq)) (work (list root)))
    (%while work
      (let ((object (pop work)))
        (cond ((not (or (consp object) (arrayp object) (%instance-p object)
                        (and (%namep object) (not (symbol-package object))))))
              ((gethash object %*shared*) (setf (gethash object %*shared*) 0))
              (t (setf (gethash object %*shared*) t)
                 (setq work (%append (%parts object) work))))))
    (%print root out 0)))

(defun %labelled-p (object)
  (integerp (gethash object %*shared*)))

(defun %print-label (object out)
  "Print #n= before a shared OBJECT's first appearance. For a later one, print #n# and be true."
  (when (%labelled-p object)
    (let ((first-p (eq (gethash object %*shared*) 0)))
      (when first-p
        (setf (gethash object %*shared*) (incf (gethash '%count %*shared* 0))))
      (%add out (%join "#" (%digits (gethash object %*shared*)) (if first-p "=" "#")))
      (not first-p))))

;;; Atoms

(defun %print-atom (object out)
  (cond ((and (%fixnump object) (eq *print-base* 10) (not *print-radix*))
         (%add out (%digits object)))
        ((eq (%kind object) t) (if *print-escape* (%print-quoted object #\" out) (%add out object)))
        ((symbolp object) (%print-symbol object out))
        ((floatp object) (%add out (%float-text object)))
        ((characterp object) (%print-character object out))
        ((rationalp object) (%print-rational object out))
        (t (%print-other object out))))

(defun %print-quoted (text quote out)
  (let ((quote (%make t quote)) (backslash (%make t #\\)))
    (%add out quote)
    (%add out (%replace-all quote (%join backslash quote)
                            (%replace-all backslash (%join backslash backslash) text)))
    (%add out quote)))

(defun %print-character (character out)
  (when *print-escape*
    (%add out (%make t #\# #\\)))
  (%add out (or (and *print-escape* (not (<= 32 (%id character) 126))
                     (if (graphic-char-p character) (%known-name character) (char-name character)))
                (%make t character))))

(defun %print-rational (number out)
  (let ((decimal-p (and (eq *print-base* 10) (integerp number))))
    (when (and *print-radix* (not decimal-p))
      (%add out (case *print-base*
                  (2 "#b") (8 "#o") (16 "#x") (t (%join "#" (%digits *print-base*) "r")))))
    (%add out (%integer-text (numerator number) *print-base*))
    (cond ((not (integerp number))
           (%add (%add out "/") (%integer-text (denominator number) *print-base*)))
          ((and *print-radix* decimal-p) (%push #\. out)))))

(defun %needs-bars-p (name)
  (let ((i (%size name)) (odd nil))
    (%while (>= (setq i (- i 1)) 0)
      (let ((char (%ref name i)))
        (unless (or (<= 65 (%id char) 90) (eq char #\-))
          (when (or (%delimiter-p char) (%memq char '(#\| #\\ #\: #\#)) (lower-case-p char))
            (setq odd t)))))
    (or odd
        (eq (%size name) 0)
        (and (< (%id (%ref name 0)) 58)
             (%number-like-p name)))))

(defun %number-like-p (name)
  "Is NAME all dots, or what the standard calls a potential number?"
  (or (%same-items-p name (%repeat #\. (%size name)))
      (and (some #'digit-char-p name)
           (not (find (%ref name (- (%size name) 1)) "+-"))
           (every (lambda (char) (or (alphanumericp char) (find char "+-/.^_"))) name)
           (notany (lambda (a b) (and (alpha-char-p a) (alpha-char-p b))) name (%from name 1)))))

(defun %print-symbol (symbol out)
  (let ((name (symbol-name symbol)))
    (when (and *print-escape* (or (keywordp symbol)
                                  (not (%presence-of-p symbol (%accessible name *package*)))))
      (%print-qualifier symbol name out))
    (%print-name name out)))

(defun %print-qualifier (symbol name out)
  (let ((home (symbol-package symbol)))
    (cond ((not home) (when *print-gensym* (%add out "#:")))
          ((eq home %keyword-package) (%add out ":"))
          ;; One of the library's own variables, which reading its name would find.
          ((and (eq home *package*) (not (%accessible name home))))
          (t (%print-name (package-name home) out)
             (%add out (if (%external name home) ":" "::"))))))

(defun %print-name (name out)
  (if (and *print-escape* (%needs-bars-p name))
      (%print-quoted name #\| out)
      (%add out (%in-print-case name))))

(defun %in-print-case (name)
  (cond ((eq *print-case* :upcase) name)
        ((eq *print-case* :downcase) (string-downcase name))
        (t (string-capitalize name))))

(defun %print-other (object out)
  (flet ((unreadable (identity-p control &rest arguments)
           (%print-unreadable object out (format nil "~?" control arguments) identity-p)))
    (case (%kind object)
      (%complex (%print (list (realpart object) (imagpart object)) (%add out "#C") 0))
      (bit (%add (%add out "#*") (map 'string #'digit-char object)))
      (quri:uri (if *print-escape*
                    (unreadable nil "URI ~a" (quri:render-uri object))
                    (%add out (quri:render-uri object))))
      (pathname (%print-atom (namestring object) (if *print-escape* (%add out "#P") out)))
      (hash-table (unreadable t "HASH-TABLE :TEST ~s :COUNT ~d"
                              (hash-table-test object) (hash-table-count object)))
      (package (unreadable nil "PACKAGE ~s" (package-name object)))
      (%class (unreadable nil "~s ~s" (%class-metaclass object) (class-name object)))
      (standard-method (unreadable t "STANDARD-METHOD ~s ~@[~s ~]~s"
                                   (%method-name object) (%method-qualifier object)
                                   (%method-specializers object)))
      (restart (let ((report (or (%restart-report object) (string (%restart-name object)))))
                 (cond (*print-escape* (unreadable t "RESTART ~s" (%restart-name object)))
                       ((stringp report) (%add out report))
                       (t (funcall report (%output-stream out))))))
      (t (cond ((%missing-p object) (unreadable nil "unbound"))
               ((not (functionp object))
                (unreadable t "~a" (if (streamp object) (type-of object) (%kind object))))
               ((%generic-p object)
                (unreadable nil "STANDARD-GENERIC-FUNCTION ~s (~d)"
                            (%function-name object) (length (%generic-methods (%generic-p object)))))
               ((eq (%function-name object) 'lambda)
                (unreadable t "FUNCTION (LAMBDA ~:a)" (%function-lambda-list object)))
               (t (unreadable nil "FUNCTION ~s" (%function-name object))))))))

(defun %print-unreadable (object out text identity-p)
  (when *print-readably*
    (let ((*print-readably* nil))
      (error 'print-not-readable :object object)))
  (%add out (%join "#<" text
                   (if identity-p (%join " {" (%integer-text (%id object) 16) "}") "")
                   ">")))

(defmacro print-unreadable-object ((object stream &key type identity) &body body)
  "Print #<...> around what BODY prints, with the TYPE and the IDENTITY of OBJECT if asked."
  `(%print-around ,object ,stream ,type ,identity ,(and body `(lambda () ,@body))))

(defun %print-around (object stream type-p identity-p body)
  (format stream "#<~:[~;~s ~]" type-p (type-of object))
  (when body
    (funcall body))
  (format stream "~:[~;~:[~; ~]{~x}~]>" identity-p (or body (not type-p)) (%id object)))

;;; Instances

(defvar %*depth* 0 "How deep the instance that PRINT-OBJECT is printing lies.")

(defun %print-instance (object out depth)
  (if (%note 'print-object '%generic)
      (let ((%*depth* depth))
        (print-object object (%output-stream out)))
      (%print-instance-plainly object out depth)))

(defun %print-instance-plainly (object out depth)
  (cond ((%structure-p object)
         (%print-symbol (type-of object) (%add out "#S("))
         (dolist (name (%slot-names object))
           (%print-symbol-with-colon name (%add out " "))
           (%print (%raw-slot object name) (%add out " ") (+ depth 1)))
         (%push #\) out))
        ((and (%condition-p object) (not *print-escape*)) (%report object (%output-stream out)))
        (t (%print-unreadable object out (string-left-trim "%" (type-of object)) t))))

(defun %print-symbol-with-colon (name out)
  (%print-object (%keyword name) out t))

(defgeneric print-object (object stream)
  (:documentation "Print OBJECT. Add a method to change how instances of a class are printed.")
  (:method (object stream)
    (%writing stream
      (if (%instance-p object)
          (%print-instance-plainly object out %*depth*)
          (%print-object object out *print-escape*)))
    object))

;;; The functions that print

(defun prin1 (object &optional stream)
  "Print OBJECT so that it can be read back, and return it."
  (%writing stream (%print-object object out t))
  object)

(defun princ (object &optional stream)
  "Print OBJECT for a person to read, and return it."
  (%writing stream (%print-object object out nil))
  object)

(defun print (object &optional stream)
  "Like PRIN1, with a newline before and a space after."
  (%writing stream
    (%print-object object (%add out %newline) t)
    (%push #\Space out))
  object)

(defun write (object &key stream (escape *print-escape*)
                       ((:readably *print-readably*) *print-readably*)
                       ((:pretty *print-pretty*) *print-pretty*)
                       ((:circle *print-circle*) *print-circle*)
                       ((:base *print-base*) *print-base*)
                       ((:radix *print-radix*) *print-radix*)
                       ((:case *print-case*) *print-case*)
                       ((:level *print-level*) *print-level*)
                       ((:length *print-length*) *print-length*)
                       ((:gensym *print-gensym*) *print-gensym*)
                       ((:array *print-array*) *print-array*)
                       ((:right-margin *print-right-margin*) *print-right-margin*))
  "Print OBJECT with the printer's variables set by the keywords, and return it."
  (%writing stream (%print-object object out (or escape *print-readably*)))
  object)

(defun prin1-to-string (object)
  "Return what PRIN1 would print."
  (%text-of object t))

(defun princ-to-string (object)
  "Return what PRINC would print."
  (%text-of object nil))

(defun write-to-string (object &rest options)
  "Return what WRITE would print."
  (if options
      (with-output-to-string (stream) (apply #'write object :stream stream options))
      (%text-of object *print-escape*)))

(defmacro with-standard-io-syntax (&body body)
  "Run BODY with the variables of the reader and the printer at their standard values."
  `(let ((*print-escape* t) (*print-readably* t) (*print-pretty* nil) (*print-circle* nil)
         (*print-base* 10) (*print-radix* nil) (*print-case* :upcase) (*print-length* nil)
         (*print-level* nil) (*print-gensym* t) (*print-array* t) (*read-base* 10) (*read-eval* t)
         (*package* %user-package))
     ,@body))
