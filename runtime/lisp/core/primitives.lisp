;;;; The machine's primitives. Each does its common case in Rust. When it declines, the definition
;;;; here is called instead; one with no body declines only a wrong number of arguments. A private
;;;; one needs no definition: its function or %DECLINED is called, and a comment says what it does.
;;;; The arithmetic primitives are in numbers/arithmetic.lisp.

(%defprimitive eq (a b))
(%defprimitive cons (car cdr))
(%deffamily ({name}) (consp floatp characterp functionp)
  (%defprimitive {name} (object)))

;; (%namep object)                          any symbol but NIL and T
;; (%id object)                             a character's code, a float's bits, or an address
;; (%read text)                             NIL if the text is faulty or huge
;; (%definition name slot)                  the form in these files that fills it, or NIL
;; (%clock)                                 microseconds since 1970
;; (%digits number)                         a fixnum in decimal

(%defprimitive car (list) (%type-error list 'list))
(%defprimitive cdr (list) (%type-error list 'list))
(%defprimitive %set-car (cons new) (%type-error cons 'cons))
(%defprimitive %set-cdr (cons new) (%type-error cons 'cons))
(%defprimitive %append (front back) (%type-error front 'list nil)) ; for ,@ if APPEND is shadowed
(%defprimitive %memq (item list) (%type-error list 'list nil))
(%defprimitive %find-key (plist key) (%type-error plist 'list nil)) ; what follows KEY
(%defprimitive code-char (code) (%type-error code '(mod 1114112) 'code-char))
(%defprimitive %parameters (function) (%type-error function 'function))

(%defprimitive %apply (function arguments)
  (%program-error "The arguments of ~s are not a proper list of at most 4,194,304."
                  (if (functionp function) (%function-name function) function)))

;;; These do the usual work of the function of the same name, and leave it the rest.

(%defprimitive eql (a b))
(%defprimitive equal (a b))
(%defprimitive nthcdr (n list) (funcall 'nthcdr n list))

;;; Symbols. NIL and T have no slots of their own, and borrow those of a namesake.

;; (%interned name)                         NIL unless the library defines it, or it is a keyword
;; (%all-symbols)                           all that %INTERNED finds

(%defprimitive %name (symbol)
  (%name (%namesake symbol)))

(%defprimitive %slot (symbol index &rest new)
  (cond ((%namep symbol) (%type-error index '(mod 9)))
        (new (%slot (%namesake symbol) index (car new)))
        (t (%slot (%namesake symbol) index))))

(defun %namesake (symbol)
  (cond ((eq symbol nil) (%intern "NIL"))
        ((eq symbol t) (%intern "T"))
        (t (%type-error symbol 'symbol))))

;;; Objects: a kind and a row of items. The kind is NIL for a vector and T for a string.

;; (%kind object [new])                     the missing mark, if OBJECT is not an object
(%defprimitive %size (object) (%type-error object 'sequence))
(%defprimitive %slice (object start end) (%bounds object start (or end -1)))

(%defprimitive %push (item object) (%resize object (+ (%size object) 1) item))
(%defprimitive %add (object source) (%extend object source 0 (%size source)))
(%defprimitive %list-to-object (kind items) (%gather (%object kind) items))

;; These two also see through the (array . offset) of a displaced array.
(%defprimitive %ref (object index)
  (if (consp object)
      (row-major-aref (car object) (+ (cdr object) index))
      (%index-error object index)))

(%defprimitive %set (object index new)
  (cond ((consp object) (setf (row-major-aref (car object) (+ (cdr object) index)) new))
        ((and (eq (%kind object) t) (not (characterp new))) (%type-error new 'character))
        (t (%index-error object index))))

(%defprimitive %resize (object size fill)
  (when (eq (%kind object) t)
    (%check fill characterp character))
  (if (and (integerp size) (>= size 0)) (%too-large size) (%type-error size '(integer 0))))

(%defprimitive %extend (object source start end)
  (%bounds source start end)
  (cond ((eq object source) (%extend object (%slice source start end) 0 (- end start)))
        ((eq (eq (%kind object) t) (eq (%kind source) t))
         (%too-large (+ (%size object) (- end start))))
        (t (%gather object source start end nil))))

;;; Loops over simple strings. Those that take FROM and TO return an index between the two, or NIL,
;;; and go backwards if TO is the lower. A SET is a string; %SCAN also takes one character.

(%defprimitive %scan (set text from to) (%bad-span text from to))       ; for one in SET
(%defprimitive %scan-past (set text from to) (%bad-span text from to))  ; for one that is not
(%defprimitive %split-at (set text start end) (%too-large (%bounds text start end)))
(%defprimitive %utf-8-size (text) (%type-error text 'simple-string))
;; (%mismatch a b)                          how many characters they start with in common
;; (%text-order a b)                        -1, 0 or 1
;; (%parse-fixnum text)                     NIL unless it is all digits, after any sign

;; With a START and an END, this changes that part of a string.
(%defprimitive %recase (character upper-p &rest span) (%type-error character 'character))

(defun %bad-span (text from to)
  (%bounds text (min from to) (max from to))
  (%type-error text 'simple-string))

;; With no TO, a FROM beyond the end is no error: nothing is found.
(%defprimitive %search (part whole from &rest to)
  (when (or to (not (simple-string-p part)) (not (simple-string-p whole)))
    (%bad-span whole from (if to (car to) from))))

(defsetf %ref %set)

(defun %make (kind &rest items)
  (%list-to-object kind items))

(defun %from (object start)
  (%slice object start (%size object)))

(defun %join (&rest strings)
  (let ((joined (%object t)))
    (dolist (string strings joined)
      (%add joined string))))

(defun %one-of-p (text options)
  (%member text 'equal nil options))

(defun %starts-with-p (prefix text)
  (eq (%mismatch prefix text) (%size prefix)))

(defun %ends-with-p (suffix text)
  (and (<= (%size suffix) (%size text))
       (%search suffix text (- (%size text) (%size suffix)))
       t))

;;; The system

(%defprimitive %door (door &rest request) (error "The door takes no such request."))

;;; What the machine calls when it cannot go on

(defun %declined (name arguments)
  (%program-error "~s cannot take the arguments ~s." name arguments))

(defun %make-primitive-function (name)
  "Give the primitive NAME a function, for #'NAME. One that is written out would be faster."
  (%symbol-function name (lambda (&rest arguments)
                           (%eval (cons name (%map (lambda (it) `',it) arguments))))))

(defun %bad-call (function &rest arguments)
  (let ((definition (if (symbolp function) (%symbol-function function) function)))
    (cond ((functionp definition)
           (%program-error "~s was called with ~d argument~:p, but its lambda list is ~:a."
                           (%function-name definition) (length arguments)
                           (%function-lambda-list definition)))
          ((symbolp function) (error 'undefined-function :name function))
          (t (%type-error function '(or function symbol))))))

(defun %enter (function arguments)
  "Run a call from Rust, out of sight of any handlers that are waiting further out."
  (let ((%*handlers* nil) (%*restarts* nil) (%*catches* nil))
    (%let (text) ((%apply function arguments))
      text)))
