;;;; Symbols: their values and their properties. Their names are in packages.lisp.

(defun symbolp (object)
  "Is OBJECT a symbol?"
  (or (%namep object) (eq object nil) (eq object t)))

(define-compiler-macro symbolp (object)
  `(%let (%object) (,object) (if (%namep %object) t (or (eq %object nil) (eq %object t)))))

(defun copy-symbol (symbol &optional copy-properties)
  "Return a new symbol with the name of SYMBOL."
  (let ((copy (make-symbol (symbol-name symbol))))
    (when copy-properties
      (%symbol-value copy (%symbol-value symbol))
      (%symbol-function copy (%symbol-function symbol))
      (setf (symbol-plist copy) (copy-list (symbol-plist symbol))))
    copy))

(defvar *gensym-counter* 1 "The number that GENSYM will use next.")

(defun gensym (&optional (prefix "G"))
  "Return a new symbol that is in no package."
  (unless (stringp prefix)
    (%check-type prefix '(or string (integer 0))))
  (make-symbol (if (integerp prefix)
                   (%join "G" (%integer-text prefix 10))
                   (%join (string prefix) (%integer-text (- (incf *gensym-counter*) 1) 10)))))

(defun gentemp (&optional (prefix "T") (package *package*))
  "Return a new symbol in PACKAGE."
  (loop for name = (symbol-name (gensym (%check prefix stringp string)))
        unless (find-symbol name package) return (values (intern name package))))

(defun boundp (symbol)
  "Does SYMBOL have a value?"
  (or (not (%missing-p (%symbol-value symbol))) (constantp symbol)
      (eq (%note symbol '%late) '%read-late)
      (and (%note symbol '%late) (not (%missing-p (%try-late symbol))))))

(defun symbol-value (symbol)
  "Return the dynamic value of SYMBOL."
  (cond ((not (%missing-p (%symbol-value symbol))) (%symbol-value symbol))
        ((constantp symbol) symbol)
        (t (%late-value symbol))))

(defun %late-value (symbol)
  "Return the value of SYMBOL, which has none unless it is yet to be read: see tool/input.lisp."
  (let ((value (%try-late symbol)))
    (if (%missing-p value) (error 'unbound-variable :name symbol) value)))

(defun %try-late (symbol)
  (if (%note symbol '%late)
      (%symbol-value symbol (funcall (%note symbol '%late) symbol))
      (%missing)))

(defun set (symbol value)
  "Give SYMBOL the dynamic VALUE."
  (unless (eq (%note symbol '%kept) t)  ; else it is being watched already
    (when (constantp symbol)
      (error "~s is a constant, and cannot be assigned." symbol))
    (unless (eq (%symbol-mark symbol) '%global)
      (%changed 'value symbol)))
  (%symbol-value symbol value))

(defsetf symbol-value set)

(defun makunbound (symbol)
  "Take away the value of SYMBOL, from the saved skills too."
  (%check-unlocked symbol)
  (%changed 'no-value symbol)
  (%symbol-value symbol (%missing))
  symbol)

(defun symbol-plist (symbol)
  "Return the property list of SYMBOL."
  (%note symbol '%plist))

(defsetf symbol-plist %set-plist)

(defun %set-plist (symbol plist)
  (%check plist listp list)
  (%changed 'place symbol 'symbol-plist (lambda () (or (symbol-plist symbol) (%missing))))
  (%set-note symbol '%plist plist))

(defun get (symbol key &optional default)
  "Return the property KEY of SYMBOL."
  (getf (symbol-plist symbol) key default))

(defsetf get (symbol key &optional default) (new) `(setf (getf (symbol-plist ,symbol) ,key) ,new))

(defun remprop (symbol key)
  "Remove the property KEY of SYMBOL, and return true if it was there."
  (and (remf (symbol-plist symbol) key) t))
