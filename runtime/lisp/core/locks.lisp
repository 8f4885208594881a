;;;; Unlocking a built-in package, so that the model can define its names. The library must not see
;;;; that. A function goes on the symbol itself only if it has none, as with SYMBOL and DEBUG. Any
;;;; other definition gets a symbol of its own, which shadows the built-in one and starts out with
;;;; its meanings.

(defvar %*unlocked* nil "The built-in packages that have been unlocked.")

(defun sb-ext:unlock-package (package)
  "Let the names of the built-in PACKAGE be defined. The library goes on using its own."
  (%changing (sb-ext:unlock-package package)
    (pushnew (%package package) %*unlocked*)
    t))

(defun sb-ext:lock-package (package)
  "Undo SB-EXT:UNLOCK-PACKAGE. What has been defined meanwhile stays."
  (%changing (sb-ext:lock-package package)
    (setq %*unlocked* (remove (%package package) %*unlocked*))
    t))

(defun %unlocked-p (symbol)
  (and %*unlocked* (%locked-p symbol) (%memq (symbol-package symbol) %*unlocked*)))

(defun %vacant-p (name)
  "Is NAME unlocked, and free to be a function's?"
  (if (consp name)
      (and (%unlocked-p (second name)) (not (%symbol-setter (second name))))
      (and (%unlocked-p name) (or (%note name '%own) (not (fboundp name))))))

(defun %displaces-p (form)
  "Is FORM the definition of an unlocked name that needs a symbol of its own?"
  (let ((name (and (consp (cdr form)) (%first-atom (second form)))))
    (and (%namep name) (%unlocked-p name) (not (eq (%symbol-mark name) '%global))
         (case (car form)
           ((defun defmacro defgeneric) (and (atom (second form)) (not (%vacant-p name))))
           (defmethod (and (atom (second form)) (not (%vacant-p name))
                           (not (%generic-p (fboundp name)))))
           ((defvar defparameter defconstant defclass defstruct deftype define-condition) t)))))

(defun %with-own-name (form)
  "Shadow the name that FORM defines, and use the new symbol in all that has been read already."
  (let ((name (%first-atom (second form))))
    (shadow name)
    (%patch (cons form (car %*source*)) name (intern (string name)) (make-hash-table :test 'eq))
    form))

(defun %inherit-unlocked (symbol package)
  "If the new SYMBOL hides an unlocked one from PACKAGE, give it the meanings of that."
  (dolist (used (intersection %*unlocked* (%package-uses package)))
    (when (%external (string symbol) used)
      (let ((hidden (find-symbol (string symbol) used)))
        (%lend hidden symbol)
        (%symbol-type symbol (lambda (type scope one)
                               (if (cdr type) (cons hidden (cdr type)) hidden)))))))
