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
(defvar %*searching* nil "Is this the first pass, which only fills that table?")
(defvar %*table-room* nil "In a result, hash tables show entries until the text is this long.")
(defvar %*open-tables* nil "Those whose entries are being printed.")

(defun %print-object (object out escape)
  (let ((*print-escape* escape))
    (cond ((not *print-readably*) (%print-whole object out))
          (escape
           (let ((*print-length* nil) (*print-level* nil) (*print-gensym* t) (*print-array* t))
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
  (cond ((and %*shared* (%print-label object out)))
        ((not (or (consp object) (%nests-p object))) (unless %*searching* (%print-atom object out)))
        ((and (eq depth 300) (not %*shared*) (%circular-p object)) (%throw '%circular t))
        ((consp object) (if (%too-deep-p depth) (%push #\# out) (%print-list object out depth)))
        ((or (stringp object) (bit-vector-p object)) (%print-atom (%simple object) out))
        ((arrayp object) (%print-array object out depth))
        (t (%print-instance object out depth))))

(defun %too-deep-p (depth)
  (and *print-level* (>= depth *print-level*)))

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
              (cond ((or (not (consp list)) (and %*shared* (%shared-p list)))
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
                     ((%too-deep-p depth) (%push #\# out))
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
            ((and (vectorp array) (%too-deep-p depth)) (%push #\# out))
            (t (%add out (if (vectorp array) "#" (%join "#" (%digits (array-rank array)) "A")))
               (row dimensions 0 depth))))))

(defun %print-by-type (object out)
  (%print-unreadable object out (%text-of (type-of object) t) t))

(defun %print-entries (table out)
  "Print a hash table as #<HASH-TABLE EQUAL {\"a\" => 1, ... 5 more}>."
  (let ((left (hash-table-count table))
        (again-p (%memq table %*open-tables*))
        (%*open-tables* (cons table %*open-tables*))
        (%*shared* nil))                ; each key and value has its own labels, if it needs any
    (%add out (%join "#<HASH-TABLE " (string (hash-table-test table)) " {"))
    (loop for key being the hash-keys of table using (hash-value value)
          until (or again-p (>= (%size out) %*table-room*))
          do (%print-object key out t)
             (%print-object value (%add out " => ") t)
             (%add out (if (plusp (decf left)) ", " "")))
    (%add out (if (plusp left) (%join "... " (%digits left) " more}>") "}>"))))

;;; Shared and circular structure

(defun %parts (object)
  (cond ((consp object) (list (car object) (cdr object)))
        ((or (stringp object) (not (%nests-p object))) nil)
        ((arrayp object) (%listed (if (vectorp object) object (%data object))))
        ((%structure-p object) (%listed (%add (vector) object)))))

(defun %circular-p (root)
  "Does ROOT hold something that holds itself?"
  (let ((open (make-hash-table :test 'eq)) (work (list root)))
    (loop while work
          for object = (pop work)
          thereis (eq (gethash object open) t)
          do (cond ((eq object '%leave) (setf (gethash (pop work) open) '%done))
                   ((and (not (gethash object open)) (%parts object))
                    (setf (gethash object open) t)
                    (setq work (append (%parts object) (list* '%leave object work))))))))

(defun %print-labelled (root out)
  "Print twice, since only printing shows which parts PRINT-OBJECT and the limits let through."
  (let ((%*shared* (make-hash-table :test 'eq)))
    (let ((%*searching* t))
      (%print root (%object t) %*depth*))
    (%print root out %*depth*)))

(defun %shared-p (object)
  "In the first pass, has OBJECT been met before? In the second, does it need a label?"
  (let ((mark (gethash object %*shared*)))
    (cond ((not %*searching*) (integerp mark))
          ((or (consp object) (arrayp object) (%instance-p object)
               (and (%namep object) (not (symbol-package object))))
           (setf (gethash object %*shared*) (if mark 0 t))
           mark))))

(defun %print-label (object out)
  "Print #n= before a shared OBJECT's first appearance. For a later one, print #n# and be true."
  (and (%shared-p object)
       (or %*searching*
           (let ((first-p (eq (gethash object %*shared*) 0)))
             (when first-p
               (setf (gethash object %*shared*) (incf (gethash '%count %*shared* 0))))
             (%add out (%join "#" (%digits (gethash object %*shared*)) (if first-p "=" "#")))
             (not first-p)))))

;;; What cannot be read back

(defmacro print-unreadable-object ((object stream &key type identity) &body body)
  "Print #<...> around what BODY prints, with the TYPE and the IDENTITY of OBJECT if asked."
  `(%print-around ,object (%output ,stream) ,type ,identity ,(and body `(lambda () ,@body))))

(defun %print-around (object stream type-p identity-p body)
  (when *print-readably*
    (let ((*print-readably* nil))
      (error 'print-not-readable :object object)))
  (format stream "#<~:[~;~s ~]" type-p (type-of object))
  (when body
    (funcall body))
  (format stream "~:[~;~:[~; ~]{~x}~]>" identity-p (or body (not type-p)) (%id object)))

(defun %print-unreadable (object out text identity-p)
  (%print-around object (%output-stream out) nil identity-p (lambda () (%add out text))))

;;; Instances

(defun %print-instance (object out depth)
  (if (%note 'print-object '%generic)
      (let ((%*depth* depth))
        (print-object object (%output-stream out)))
      (%print-instance-plainly object out depth)))

(defun %print-instance-plainly (object out depth)
  (cond ((and (%structure-p object) (%too-deep-p depth) (%slot-names object)) (%push #\# out))
        ((%structure-p object)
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

(%deffamily ({name} {escape} {purpose})
    ((prin1 t "so that it can be read back") (princ nil "for a person to read"))
  (defun {name} (object &optional stream)
    "Print OBJECT {purpose}, and return it."
    (%writing stream (%print-object object out {escape}))
    object)
  (defun {name}-to-string (object)
    "Return what {NAME} would print."
    (%text-of object {escape})))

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
