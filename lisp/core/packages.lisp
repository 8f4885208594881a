;;;; Names and packages. There is one table of symbols, and the kernel's name for a symbol shows
;;;; its package: :KEY, #:UNINTERNED, DEX:GET, %INTERNAL. An ordinary name that could be mistaken
;;;; for one of those is kept behind a bar. Packages that the model defines all share that table.

(defun keywordp (object)
  "Is OBJECT a keyword?"
  (and (%namep object) (eq (%ref (%name object) 0) #\:)))

(defun %name-start (key)
  (cond ((or (eq (%ref key 0) #\|) (eq (%ref key 0) #\:)) 1)
        ((%search ":" key 0) (+ (%search ":" key 0) 1))
        (t 0)))

(defun symbol-name (symbol)
  "Return the name of SYMBOL."
  (let ((key (%name symbol)))
    (%from key (%name-start key))))

(defun %keyword (symbol)
  (%intern (%join ":" (symbol-name symbol))))

(defun %ordinary-symbol (name)
  (cond ((or (eq (%size name) 0) (%memq (%ref name 0) '(#\% #\|)) (%search ":" name 0))
         (%intern (%join "|" name)))
        ((%same-items-p name "NIL") nil)
        ((%same-items-p name "T") t)
        (t (%intern name))))

(defun %home (symbol)
  "Return the name of the package of SYMBOL, or NIL if it has none."
  (let ((key (%name symbol)))
    (cond ((eq (%ref key 0) #\:) "KEYWORD")
          ((%starts-with-p "#:" key) nil)
          ((eq (%ref key 0) #\%) "SYS")
          ((> (%name-start key) 1) (%slice key 0 (- (%name-start key) 1)))
          ((%standard-p key) "COMMON-LISP")
          (t "COMMON-LISP-USER"))))

(defun %locked-p (symbol)
  (let ((home (%home symbol)))
    (and home (not (%same-items-p home "COMMON-LISP-USER")))))

(defun make-symbol (name)
  "Return a new symbol that is in no package."
  (%check name stringp string)
  (%symbol (%join "#:" (string name))))

;;; Packages

(defvar %*packages*
    (%map (lambda (names) (%make 'package (car names) (cdr names)))
          '(("COMMON-LISP-USER" "CL-USER") ("COMMON-LISP" "CL") ("KEYWORD") ("SYS") ("AGENT")
            ("DEX" "DEXADOR") ("QURI") ("SHASHT") ("UIOP") ("SB-EXT") ("QL" "QUICKLISP")
            ("PPCRE" "CL-PPCRE") ("ALEXANDRIA") ("SPLIT-SEQUENCE") ("BABEL")
            ("BASE64" "CL-BASE64"))))

(defvar *package* (car %*packages*) "The current package.")

(defun packagep (object)
  "Is OBJECT a package?"
  (eq (%kind object) 'package))

(defun find-package (name)
  "Return the package with the given NAME or nickname, or NIL."
  (if (packagep name)
      name
      (dolist (package %*packages*)
        (when (%one-of-p (string name) (cons (%ref package 0) (%ref package 1)))
          (return package)))))

(defun %package (name)
  (or (find-package name)
      (error '%simple-package-error
             :package name
             :format-control "The package ~a does not exist. There are: ~{~a~^, ~}."
             :format-arguments (list name (remove "SYS" (mapcar #'package-name %*packages*)
                                                  :test #'equal)))))

(defun package-name (package)
  "Return the name of PACKAGE."
  (%ref (%package package) 0))

(defun package-nicknames (package)
  "Return the other names of PACKAGE."
  (%ref (%package package) 1))

(defun list-all-packages ()
  "Return a list of the packages."
  (copy-list %*packages*))

(defun symbol-package (symbol)
  "Return the package that SYMBOL is in, or NIL."
  (and (%home symbol) (find-package (%home symbol))))

(defun %library-package-p (package)
  "Does PACKAGE have symbols of its own? Those that the model makes have a third item instead."
  (and (eq (%size package) 2)
       (not (%memq package (list (first %*packages*) (second %*packages*))))))

(defun %symbol-in (name package)
  (cond ((not (%library-package-p package)) (%ordinary-symbol name))
        ((equal (%ref package 0) "KEYWORD") (%intern (%join ":" name)))
        ((equal (%ref package 0) "SYS")
         (%intern (if (%starts-with-p "%" name) name (%join "%" name))))
        (t (%intern (%join (%ref package 0) ":" name)))))

(defun intern (name &optional (package *package*))
  "Return the symbol called NAME in PACKAGE."
  (%check name stringp string)
  (let ((symbol (%symbol-in (string name) (%package package))))
    (values symbol (and (%standard-p (%name symbol)) :inherited))))

(defun %meaningful-p (symbol)
  (or (fboundp symbol) (boundp symbol) (%symbol-type symbol) (%symbol-expansion symbol) (%symbol-notes symbol)))

(defun find-symbol (name &optional (package *package*))
  "Return the symbol called NAME in PACKAGE and its status, if it has any meaning."
  (let* ((package (%package package))
         (symbol (%symbol-in (string name) package))
         (external (eq (symbol-package symbol) package)))
    (cond ((%standard-p (%name symbol)) (values symbol (if external :external :inherited)))
          ((or (not (%meaningful-p symbol)) (eq package (second %*packages*))) (values nil nil))
          (t (values symbol (if (%library-package-p package) :external :internal))))))

(defun make-package (name &key nicknames use)
  "Make a package. It shares its symbols with COMMON-LISP-USER."
  (use-package use)
  (or (find-package name)
      (let ((package (%make 'package (string name) (mapcar #'string nicknames) t)))
        (setq %*packages* (append %*packages* (list package)))
        package)))

(defmacro defpackage (name &rest options)
  "Make a package. It shares its symbols with COMMON-LISP-USER, so none can be shadowed."
  `(%define-package ',name ',options))

(defun %define-package (name options)
  (dolist (option options)
    (case (car option)
      (:use (use-package (cdr option)))
      (:import-from (import (mapcar (lambda (name) (intern (string name) (cadr option)))
                                    (cddr option))))
      ((:export :documentation :nicknames :size :intern))
      (t (%unsupported (format nil "The DEFPACKAGE option ~s" (car option))))))
  (make-package name :nicknames (cdr (assoc :nicknames options))))

(defmacro in-package (name)
  "Make the package NAME current."
  `(setq *package* (%package ',name)))

(defun import (symbols &optional package)
  "Give the meanings of SYMBOLS to the plain symbols of the same names."
  (dolist (symbol (%listify symbols) t)
    (let ((plain (%ordinary-symbol (symbol-name symbol))))
      (unless (or (eq plain symbol) (%locked-p plain))
        (dolist (slot '(1 2 4 5))
          (%slot plain slot (%slot symbol slot)))))))

(defun use-package (packages &optional package)
  "Import all the symbols of PACKAGES."
  (dolist (name (%listify packages) t)
    (when (%library-package-p (%package name))
      (import (%package-symbols name)))))

(defun export (symbols &optional package)
  "Return true: all symbols are within reach already."
  t)

(defun %package-symbols (name)
  (let ((package (%package name)))
    (when (> (%size package) 2)
      (%unsupported "Listing the symbols of a package that you defined"))
    (if (eq package (second %*packages*))
        (mapcar #'%ordinary-symbol (%split %*standard-names* '(#\Space #\Newline) t))
        (remove (if (%library-package-p package) package (first %*packages*)) (%known-symbols)
                :key #'symbol-package :test-not #'eq))))

(defmacro do-symbols ((variable &optional (package '*package*) result) &body body)
  "Run BODY with VARIABLE bound to each symbol that has a definition in PACKAGE."
  `(dolist (,variable (%package-symbols ,package) ,result) ,@body))

(defmacro do-external-symbols (spec &body body)
  "Like DO-SYMBOLS."
  `(do-symbols ,spec ,@body))

(defmacro do-all-symbols ((variable &optional result) &body body)
  "Run BODY with VARIABLE bound to each symbol that has a definition."
  `(dolist (,variable (%known-symbols) ,result) ,@body))
