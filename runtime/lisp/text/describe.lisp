;;;; Looking around: what is defined, and what it is for.

(defun apropos-list (part &optional package)
  "Return the symbols whose names contain PART: those in PACKAGE, or else all that have a meaning."
  (sort (loop with wanted = (string-upcase part)
              for symbol in (if package (%package-symbols package) (%every-symbol))
              when (and (%search wanted (string-upcase symbol) 0)
                        (or package (%public-p symbol)))
                collect symbol)
        #'string<))

(defun %public-p (symbol)
  (and (not (%memq (symbol-package symbol) (list %keyword-package %system-package)))
       (%meaningful-p symbol)))

(defun apropos (part &optional package)
  "Print what APROPOS-LIST returns."
  (dolist (symbol (apropos-list part package) (values))
    (format t "~&~s~:[~; (bound)~]~:[~; (fbound)~]~%" symbol (boundp symbol) (fboundp symbol))))

(defun %variable-doc (symbol)
  "The library keeps no docstrings for its variables, so read the definition again."
  (fourth (%definition (%name symbol) 0)))

(defvar %*documentation* (make-hash-table :test 'eq) "What SETF has given functions and methods.")

(defun documentation (object type)
  "Return the docstring of OBJECT, or if it is a name, of its FUNCTION, VARIABLE or TYPE."
  (cond ((packagep object) (%package-documentation object))
        ((%class-p object) (documentation (class-name object) 'type))
        ((typep object '(or function method))
         (values (gethash object %*documentation* (%own-documentation object))))
        ((and (eq type 'function) (fboundp object)) (documentation (fboundp object) t))
        ((%note (%function-symbol object) type))
        ((eq type 'type) (%note object 'structure))
        ((eq type 'variable) (%variable-doc object))))

(defun %own-documentation (object)
  (cond ((not (functionp object)) nil)
        ((%generic-p object) (%note (%function-symbol (%function-name object)) 'function))
        ((consp (car (%parameters object))) (third (car (%parameters object))))))

(defsetf documentation %set-documentation)

(defun %set-documentation (object type text)
  (cond ((%class-p object) (%set-documentation (class-name object) 'type text))
        ((and (functionp object) (eq (fboundp (%function-name object)) object))
         (%set-documentation (%function-name object) 'function text))
        ((typep object '(or package function method))
         (%changed 'meaning (format nil "The docstring of ~a" object))
         (if (packagep object)
             (setf (%package-documentation object) text)
             (setf (gethash object %*documentation*) text)))
        (t (%changed 'place object 'documentation (lambda () (documentation object type)) type)
           (if (and (eq type 'function) (fboundp object))
               (setf (gethash (fboundp object) %*documentation*) text)
               (%set-note (%function-symbol object) type text)))))

(defun describe (object &optional stream)
  "Print what is known about OBJECT."
  (describe-object object (%output stream))
  (values))

(defgeneric describe-object (object stream)
  (:documentation "Print what DESCRIBE says about OBJECT.")
  (:method (object stream)
    (format stream "~&~s~%  [~(~a~)]~%" object (class-name (class-of object)))
    (cond ((%namep object) (%describe-symbol object stream))
          ((functionp object) (%describe-function object stream))
          ((hash-table-p object)
           (maphash (lambda (key value) (format stream "  ~s = ~s~%" key value)) object))
          ((%instance-p object)
           (dolist (name (%slot-names object))
             (format stream "  ~a = ~s~%" (string-left-trim "%" name) (%raw-slot object name)))))))

(defun %describe-function (function stream)
  (format stream "  Lambda-list: ~:a~%~@[  Documentation: ~a~%~]"
          (%function-lambda-list function) (documentation function t)))

(defun %describe-symbol (symbol stream)
  (when (fboundp symbol)
    (format stream "~%~s names a ~:[function~;macro~]:~%" symbol (not (%symbol-function symbol)))
    (%describe-function (fboundp symbol) stream))
  (when (boundp symbol)
    (format stream "~%~s names a variable:~%  Value: ~s~%~@[  Documentation: ~a~%~]"
            symbol (symbol-value symbol) (documentation symbol 'variable)))
  (when (find-class symbol nil)
    (format stream "~%~s names a class, with the slots ~:a.~%"
            symbol (mapcar (lambda (slot) (string-left-trim "%" (%slot-name slot)))
                           (%class-slots (find-class symbol))))))

(defun lisp-implementation-type () "Return the name of this Lisp." "lisp-agent")
(defun lisp-implementation-version () "Return the version of this Lisp." "0.1.0")
