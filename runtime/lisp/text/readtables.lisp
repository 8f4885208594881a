;;;; Readtables: what each character means to the reader.

(%defrecord readtable
  %readtable-syntaxes                   ; from character to syntax; a constituent has none
  %readtable-case
  %readtable-blanks                     ; these three are sets of characters, to scan for
  %readtable-escapes
  %readtable-stops                      ; all that end a plain run of a token
  %readtable-changed-p)                 ; may it differ from the standard one?

;; A syntax is never changed, so readtables can share it.
(%defrecord syntax
  %syntax-type             ; :BLANK, :ESCAPE, :BAR, :INVALID, :TERMINATING or :NON-TERMINATING
  %syntax-function
  %syntax-dispatch)        ; for a character like #, each (sub-character . function)

(defconstant %standard-syntaxes
    `((#\Space :blank) (#\Newline :blank) (#\Tab :blank) (#\Return :blank) (,(code-char 12) :blank)
      (#\\ :escape) (#\| :bar) (,(code-char 8) :invalid) (,(code-char 127) :invalid)
      (#\( :terminating %read-list) (#\) :terminating %read-close) (#\" :terminating %read-string)
      (#\' :terminating %read-quote) (#\; :terminating %read-comment)
      (#\` :terminating %read-backquote) (#\, :terminating %read-comma)
      (#\# :non-terminating %read-dispatch
       (#\' . %read-function) (#\\ . %read-character) (#\( . %read-vector) (#\* . %read-bits)
       (#\: . %read-uninterned) (#\| . %read-block-comment) (#\+ . %read-conditional)
       (#\- . %read-conditional) (#\= . %read-label) (#\# . %read-reference)
       (#\B . %read-radix) (#\O . %read-radix) (#\X . %read-radix) (#\R . %read-radix)
       (#\. . %read-constructed) (#\A . %read-constructed) (#\C . %read-constructed)
       (#\P . %read-constructed) (#\S . %read-constructed))))

(defun %new-readtable ()
  (let ((readtable (%make 'readtable (%new-table 'eq) :upcase "" "" "" nil)))
    (dolist (row %standard-syntaxes readtable)
      (%add-syntax (car row)
                   (%make 'syntax (car (cdr row)) (car (cdr (cdr row))) (cdr (cdr (cdr row))))
                   readtable))))

(defun %add-syntax (char syntax readtable)
  (let ((type (%syntax-type syntax)) (text (%make t char)))
    (%puthash char (%readtable-syntaxes readtable) syntax)
    (when (eq type :blank)
      (%readtable-blanks readtable (%join text (%readtable-blanks readtable))))
    (when (eq type :escape)
      (%readtable-escapes readtable (%join text (%readtable-escapes readtable))))
    (unless (eq type :non-terminating)
      (%readtable-stops readtable (%join text (%readtable-stops readtable))))))

(defconstant %standard-readtable (%new-readtable))

(defvar *readtable* (%new-readtable) "The syntax in force.")

(defun %readtable (designator)
  (if designator (%check designator readtablep readtable) %standard-readtable))

(defun %changeable-readtable (readtable)
  (when (eq (%check readtable readtablep readtable) %standard-readtable)
    (error "The standard readtable cannot be changed. Bind *READTABLE* to a copy."))
  (%readtable-changed-p readtable t)
  readtable)

(defun %syntax (char readtable)
  (gethash char (%readtable-syntaxes readtable)))

(defun %type-of-syntax (char readtable)
  (let ((syntax (%syntax char readtable)))
    (and syntax (%syntax-type syntax))))

(defun %set-syntax (char syntax readtable)
  "Give CHAR a SYNTAX, or for NIL make it a constituent, if it is fit to be one. Return true."
  (remhash (%check char characterp character)
           (%readtable-syntaxes (%changeable-readtable readtable)))
  (setf (%readtable-blanks readtable) (remove char (%readtable-blanks readtable))
        (%readtable-escapes readtable) (remove char (%readtable-escapes readtable))
        (%readtable-stops readtable) (remove char (%readtable-stops readtable)))
  (cond (syntax (%add-syntax char syntax readtable))
        ((%memq (%type-of-syntax char %standard-readtable) '(:blank :invalid))
         (%add-syntax char (%make 'syntax :invalid nil nil) readtable)))
  t)

(defun copy-readtable (&optional (from *readtable*) to)
  "Copy FROM, or for NIL the standard readtable, into TO or a new readtable."
  (let ((copy (%from (%readtable from) 0)))
    (setf (%readtable-syntaxes copy) (alexandria:copy-hash-table (%readtable-syntaxes copy)))
    (if to (%add (%resize (%changeable-readtable to) 0 nil) copy) copy)))

(defun readtable-case (readtable)
  "Return what READTABLE does to letters: :UPCASE, :DOWNCASE, :PRESERVE or :INVERT."
  (%readtable-case (%check readtable readtablep readtable)))

(defsetf readtable-case %set-readtable-case)

(defun %set-readtable-case (readtable mode)
  (%check-type mode '(member :upcase :downcase :preserve :invert))
  (setf (%readtable-case (%changeable-readtable readtable)) mode))

(defun set-syntax-from-char (char model &optional (readtable *readtable*) from)
  "Make CHAR mean what MODEL does in FROM, which is the standard readtable unless given."
  (let ((from (%readtable from)))
    (%set-syntax char (and (not (eq (%type-of-syntax model from) :invalid)) (%syntax model from))
                 readtable)))

;;; Macro characters

(defun set-macro-character (char function &optional non-terminating-p (readtable *readtable*))
  "Make the reader call FUNCTION on the stream and CHAR when it meets CHAR."
  (%set-syntax char (%make 'syntax (if non-terminating-p :non-terminating :terminating)
                           (%check-type function '(or function (and symbol (not null)))) nil)
               readtable))

(defun %reader-function (designator)
  "The standard ones are held by name, so that each is loaded only when its syntax is met."
  (if (and (%namep designator) (%locked-p designator)) (fdefinition designator) designator))

(defun get-macro-character (char &optional (readtable *readtable*))
  "Return the function that reads what starts with CHAR, and whether a token can hold CHAR."
  (let ((syntax (%syntax (%check char characterp character) (%readtable readtable))))
    (values (and syntax (%reader-function (%syntax-function syntax)))
            (and syntax (eq (%syntax-type syntax) :non-terminating)))))

(defun make-dispatch-macro-character (char &optional non-terminating-p (readtable *readtable*))
  "Make CHAR one that, like #, leaves it to the next character to say what follows."
  (set-macro-character char '%read-dispatch non-terminating-p readtable))

(defun %dispatching-syntax (char readtable)
  (let ((syntax (%syntax char readtable)))
    (unless (and syntax (eq (%syntax-function syntax) '%read-dispatch))
      (error "~s is not a dispatching macro character." char))
    syntax))

(defun %dispatch-function (char sub-char readtable)
  (cdr (assoc (char-upcase sub-char) (%syntax-dispatch (%dispatching-syntax char readtable)))))

(defun get-dispatch-macro-character (char sub-char &optional (readtable *readtable*))
  "Return the function that reads what starts with CHAR and SUB-CHAR, or NIL."
  (%reader-function (%dispatch-function char sub-char (%readtable readtable))))

(defun set-dispatch-macro-character (char sub-char function &optional (readtable *readtable*))
  "Make the reader call FUNCTION on the stream, SUB-CHAR and any number between CHAR and that."
  (when (digit-char-p sub-char)
    (error "The digit ~s cannot be dispatched on." sub-char))
  (let ((old (%dispatching-syntax char (%readtable readtable))))
    (%set-syntax char (%make 'syntax (%syntax-type old) '%read-dispatch
                             (acons (char-upcase sub-char) function (%syntax-dispatch old)))
                 readtable)))
