;;;; Building a value again from what writing.lisp wrote. A last argument of AGENT:RESTORE and of
;;;; AGENT:STORED may say when a variable's value is loaded:
;;;;   :AT-ONCE      in its place in the log, since it holds code, which uses the macros before it
;;;;   :LINKED       when any linked value is first read: see %LOAD-LINKED
;;;;   :ENVIRONMENT  when it is first read, with the permissions that there are then
;;;; Without one, a small value is loaded at once, and a large one when it is first read.

(defun %stored-p (form)
  (or (eq (%first-atom form) 'agent:stored) (%format-3-p form)))

(defun %format-3-p (form)
  "Format 3 has a large value as (agent:restore '(agent:stored name)), in the library's syntax."
  (and (eq (%first-atom form) 'agent:restore) (consp (second form))
       (eq (%first-atom (second (second form))) 'agent:stored)))

(defun %timing (form)
  (and (consp form) (%memq (car form) '(agent:restore agent:stored))
       (or (third form) (and (%format-3-p form) :linked))))

(defun %linked-p (form)
  (eq (%timing form) :linked))

(defun %late-p (form)
  (or (%environment-form-p form) (%linked-p form) (and (%stored-p form) (not (%timing form)))))

(defun %code-p (form)
  "Is FORM one that a person wrote to compute a value, and not one that we wrote to restore it?"
  (and (consp form) (not (%memq (car form) '(quote agent:restore agent:stored agent:from-data)))))

(defun agent:stored (name &optional timing)
  "Return the large value in the file called NAME. TIMING says when the skills load it."
  (with-standard-io-syntax
    (eval (%read-stored name %standard-package))))

(defun %read-stored (name package)
  "Read the file called NAME in PACKAGE, or if that is NIL as the library is read."
  (destructuring-bind (text . path) (%stored-text name)
    ;; In parentheses of our own, a stray one cannot end the value early without our seeing it.
    (let* ((*package* (or package *package*)) (*read-eval* nil) (%*call-text* nil)
           (text (%join "(" text " :end)"))
           (forms (ignore-errors (values (if package (read-from-string text) (%read text))))))
      (if (equal (cdr forms) '(:end)) (car forms) (error "The file ~a is damaged." path)))))

(defconstant %markers '(agent:named-function agent:call agent:shared agent:closure agent:table
                        agent:complex-array agent:instance agent:vector agent:stored))

(defun agent:restore (data &optional timing)
  "Return the value that DATA, from the skills file, describes. TIMING says when it is loaded."
  (let ((built (%new-table 'eq)) (labelled (%new-table 'eql))
        (tree-p (not (%survey-repeated (%survey-of data))))) ; format 2 had the reader's #1= too
    (labels ((build (it)
               (cond ((not (or (consp it) (simple-vector-p it))) it)
                     ((gethash it built))
                     ((atom it) (fill-vector it it))
                     (t (case (car it)
                          (agent:stored (build (%read-stored (second it) nil)))
                          (agent:named-function (fdefinition (build (second it))))
                          (agent:call
                           (%puthash it built (apply (second it) (mapcar #'build (cddr it)))))
                          (agent:shared (apply #'share (cdr it)))
                          (agent:closure (enclose it (build (second it))
                                                  (mapcar #'build (mapcar #'cdr (cddr it)))))
                          (agent:vector (fill-vector it (coerce (cdr it) 'vector)))
                          (agent:complex-array (apply #'fill-array it (cdr it)))
                          (agent:table (fill-in it (%new-table (second it))
                                                (lambda (table key new) (%puthash key table new))))
                          (agent:instance
                           (fill-in it (allocate-instance (find-class (build (second it))))
                                    #'%set-slot))
                          (t (fill-list (%puthash it built it)))))))
             (share (label &optional (data (gethash label labelled)))
               (%puthash label labelled data)
               (if (minusp label)
                   (build data)
                   (let ((part (or (gethash label %*labelled-parts*) (build data))))
                     (setf (gethash part %*part-labels*) label)
                     (setf (gethash label %*labelled-parts*) part))))
             (fill-list (list)
               (do* ((tail list next) (next (cdr tail) (cdr tail))) (nil)
                 (%set-car tail (build (car tail)))
                 (when (or (atom next) (%memq (car next) %markers) (not tree-p))
                   (%set-cdr tail (build next))
                   (return list))))
             (fill-vector (it vector)
               (map-into (%puthash it built vector) #'build vector))
             (enclose (it code cells)
               (let ((maker `(%lambda (%self ,@(mapcar #'build (mapcar #'car (cddr it))))
                               ,(length cells) nil ,(caar (push (list code) %*code*)))))
                 (or (gethash it built) ; by way of one of its own variables
                     (%puthash it built (%apply-to-cells (eval maker) cells)))))
             (fill-array (it data dimensions fill-pointer adjustable)
               ;; The elements of a general array may lead back to it, so they are built last.
               (let* ((general-p (or (simple-vector-p data) (eq (%first-atom data) 'agent:vector)))
                      (type (or general-p (array-element-type (build data))))
                      (array (make-array dimensions :element-type type
                                         :fill-pointer fill-pointer :adjustable adjustable)))
                 (%puthash it built array)
                 (let ((data (build data)))
                   (dotimes (i (array-total-size array) array)
                     (setf (row-major-aref array i) (aref data i))))))
             (fill-in (it object setter)
               (%puthash it built object)
               (dolist (entry (cddr it) object)
                 (funcall setter object (build (car entry)) (build (cdr entry))))))
      (build data))))
