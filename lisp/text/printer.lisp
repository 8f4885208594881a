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
(defvar *print-lines* nil "Has no effect.")
(defvar *print-miser-width* nil "Has no effect.")
(defvar *print-pprint-dispatch* nil "Has no effect.")
(defvar %*depth* 0 "How deep the instance that PRINT-OBJECT is printing lies.")
(defvar %*shared* nil "While labelling, a table of the objects met: T if once, or else a label.")

(defun %print-object (object out escape)
  (let ((*print-escape* escape))
    (cond ((not *print-readably*) (%print-whole object out))
          (escape (let ((*print-length* nil) (*print-level* nil) (*print-gensym* t) (*print-array* t))
                    (%print-whole object out)))
          (t (let ((*print-readably* nil)) (%print-whole object out))))))

(defun %print-whole (object out)
  "Print OBJECT, and start again with labels if it turns out to be circular."
  (cond (%*shared* (%print object out %*depth*))
        ((not (or (consp object) (%nests-p object))) (%print-atom object out))
        (*print-circle* (%print-labelled object out))
        (t (let ((start (%size out)))
             (when (%catch '%circular (progn (if *print-pretty*
                                                 (%print-pretty object out)
                                                 (%print object out %*depth*))
                                             nil))
               (%print-labelled object (%resize out start #\Space)))))))

(defun %nests-p (object)
  (or (eq (%kind object) nil) (eq (%kind object) '%array) (eq (%kind (%kind object)) '%class)))

(defun %text-of (object escape)
  (if (and (%fixnump object) (eq *print-base* 10) (not *print-radix*))
      (%digits object)
      (let ((out (%object t)))
        (%print-object object out escape)
        out)))

(defun %print (object out depth)
  (cond ((and *print-level* (>= depth *print-level*) (%has-level-p object)) (%push #\# out))
        ((and %*shared* (%print-label object out)))
        ((not (or (consp object) (%nests-p object))) (%print-atom object out))
        ((and (eq depth 300) (not %*shared*) (%circular-p object)) (%throw '%circular t))
        ((consp object) (%print-list object out depth))
        ((or (stringp object) (bit-vector-p object)) (%print-atom (%simple object) out))
        ((arrayp object) (%print-array object out depth))
        (t (%print-instance object out depth))))

(defun %has-level-p (object)
  (or (consp object)
      (%structure-p object)
      (and *print-array* (vectorp object) (not (stringp object)) (not (bit-vector-p object)))))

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
  (let ((dimensions (if (vectorp array) (list (length array)) (array-dimensions array))))
    (labels ((row (dimensions index depth)
               (cond ((not dimensions) (%print (row-major-aref array index) out depth))
                     ((and *print-level* (>= depth *print-level*)) (%push #\# out))
                     (t (%push #\( out)
                        (dotimes (i (car dimensions))
                          (when (> i 0)
                            (%push #\Space out))
                          (when (eq i *print-length*)
                            (return (%add out "...")))
                          (row (cdr dimensions) (+ (* index (car dimensions)) i) (+ depth 1)))
                        (%push #\) out)))))
      (cond ((or (not *print-array*) (and *print-readably* (some #'plusp (member 0 dimensions))))
             (%print-by-type array out))
            (t (%add out (if (vectorp array) "#" (%join "#" (%digits (array-rank array)) "A")))
               (row dimensions 0 depth))))))

(defun %print-by-type (object out)
  (%print-unreadable object out (%text-of (type-of object) t) t))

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
    (%print root out %*depth*)))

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
  "Would the reader take NAME for something else?"
  (let ((size (%size name)) (mode (%readtable-case (%printing-readtable))))
    (or (not (%scan-past "." name 0 size))
        (%scan (%readtable-stops (%printing-readtable)) name 0 size)
        (%scan ":#" name 0 size)
        (%syntax (%ref name 0) (%printing-readtable))
        (not (or (eq mode :invert) (%same-items-p name (%in-case name mode))))
        (and (or (%scan "0123456789+-.^_" name 0 1) (> *print-base* 10))
             (%potential-number-p name (if (%search "." name 0) 10 (max *print-base* 10)))))))

(defun %printing-readtable ()
  (if *print-readably* %standard-readtable *readtable*))

(defun %potential-number-p (name radix)
  (flet ((digit-p (char) (digit-char-p char radix))
         (marker-p (char) (and (alpha-char-p char) (not (digit-char-p char radix)))))
    (and (some #'digit-p name)
         (not (marker-p (%ref name 0)))
         (not (find (%ref name (- (%size name) 1)) "+-"))
         (every (lambda (char) (or (alphanumericp char) (find char "+-/.^_"))) name)
         (notany (lambda (a b) (and (alpha-char-p a) (alpha-char-p b) (some #'marker-p (list a b))))
                 name (%from name 1)))))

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
  "*PRINT-CASE* governs just the letters that are in the readtable's case."
  (let ((mode (%readtable-case (%printing-readtable))))
    (cond ((or (eq mode *print-case*) (eq mode :preserve)) name)
          ((eq mode :invert) (%in-case name (%case-mode name)))
          ((eq *print-case* :capitalize)
           (map 'string (lambda (old new) (if (eq (%recase old (eq mode :upcase)) old) new old))
                name (string-capitalize name)))
          (t (%in-case name *print-case*)))))

(defun %print-other (object out)
  (flet ((unreadable (identity-p control &rest arguments)
           (%print-unreadable object out (format nil "~?" control arguments) identity-p)))
    (case (%kind object)
      (%complex (%print-atom (realpart object) (%add out "#C("))
                (%print-atom (imagpart object) (%add out " "))
                (%add out ")"))
      (bit (if *print-array*
               (%add (%add out "#*") (map 'string #'digit-char object))
               (%print-by-type object out)))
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

(defun %refuse-unreadable (object)
  (when *print-readably*
    (let ((*print-readably* nil))
      (error 'print-not-readable :object object))))

(defun %print-unreadable (object out text identity-p)
  (%refuse-unreadable object)
  (%add out (%join "#<" text
                   (if identity-p (%join " {" (%integer-text (%id object) 16) "}") "")
                   ">")))

(defmacro print-unreadable-object ((object stream &key type identity) &body body)
  "Print #<...> around what BODY prints, with the TYPE and the IDENTITY of OBJECT if asked."
  `(%print-around ,object (%output ,stream) ,type ,identity ,(and body `(lambda () ,@body))))

(defun %print-around (object stream type-p identity-p body)
  (%refuse-unreadable object)
  (format stream "#<~:[~;~s ~]" type-p (type-of object))
  (when body
    (funcall body))
  (format stream "~:[~;~:[~; ~]{~x}~]>" identity-p (or body (not type-p)) (%id object)))

;;; Instances

(defun %print-instance (object out depth)
  (if (%note 'print-object '%generic)
      (let ((%*depth* depth))
        (print-object object (%output-stream out)))
      (%print-instance-plainly object out depth)))

(defun %print-instance-plainly (object out depth)
  (cond ((%structure-p object)
         (%print-object (type-of object) (%add out "#S(") t)
         (loop for name in (%slot-names object)
               for count from 0
               when (eq count *print-length*) return (%add out " ...")
               do (%print-object (%keyword name) (%add out " ") t)
                  (%print (%raw-slot object name) (%add out " ") (+ depth 1)))
         (%push #\) out))
        ((and (%condition-p object) (not *print-escape*)) (%report object (%output-stream out)))
        (t (%print-unreadable object out (string-left-trim "%" (type-of object)) t))))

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
                       ((:right-margin *print-right-margin*) *print-right-margin*)
                       lines miser-width pprint-dispatch)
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
      (%text-of object (or *print-escape* *print-readably*))))

(defmacro with-standard-io-syntax (&body body)
  "Run BODY with the variables of the reader and the printer at their standard values."
  `(let ((*print-escape* t) (*print-readably* t) (*print-pretty* nil) (*print-circle* nil)
         (*print-base* 10) (*print-radix* nil) (*print-case* :upcase) (*print-length* nil)
         (*print-level* nil) (*print-gensym* t) (*print-array* t) (*print-lines* nil)
         (*print-miser-width* nil) (*print-right-margin* nil) (*package* %user-package)
         (*read-base* 10) (*read-eval* t) (*read-suppress* nil) (*readtable* %standard-readtable)
         (*read-default-float-format* 'single-float))
     ,@body))
